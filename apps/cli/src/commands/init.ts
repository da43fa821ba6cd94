import { CLIENT_NAMES, type HookState, wire } from "@abreast/install/setup";
import { defineCommand } from "citty";
import { log, print } from "../output/print.ts";

const HOOK_OUTCOMES: Record<HookState["is"], string> = {
  missing: "installed",
  broken: "repaired",
  outdated: "updated",
  current: "up to date",
  newer: "newer than this CLI, and kept",
};

export default defineCommand({
  meta: { name: "init", description: "Wire Abreast into the clients that work in this checkout" },
  args: {
    clients: { type: "positional", required: false, description: `Any of ${CLIENT_NAMES}. By default, those found` },
    "git-hook": { type: "boolean", description: "Also check commits, in git's pre-commit hook" },
  },
  run({ args }) {
    const options = { clients: args._, gitHook: args["git-hook"] === true };
    const { hook, wired, nextSteps, problems } = wire(process.cwd(), options, log);
    print(`Hook: ${HOOK_OUTCOMES[hook.was]} (${hook.path})`);
    for (const { title, files, changed } of wired) {
      print(`${title}: ${changed ? "wired" : "already wired"} (${files.join(", ")})`);
    }
    print(["", "Next:", ...nextSteps.map((step) => `  - ${step}`)].join("\n"));
    for (const { problem, remedy } of problems) log.warn(`${problem}\n${remedy}`);
  },
});
