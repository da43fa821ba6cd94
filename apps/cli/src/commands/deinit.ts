import { CLIENT_NAMES, unwire } from "@abreast/install/setup";
import { defineCommand } from "citty";
import { print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "deinit", description: "Take Abreast's wiring out of this checkout" },
  args: {
    clients: { type: "positional", required: false, description: `Any of ${CLIENT_NAMES}. By default, all` },
    purge: { type: "boolean", description: "Also delete the history, who wrote what, and all that can be restored" },
  },
  run({ args }) {
    const purge = args.purge === true;
    const { files, stillWired, stateDir } = unwire(process.cwd(), { clients: args._, purge });
    for (const { path, removed } of files) print(`${removed ? "Removed" : "Unwired"} ${path}`);
    if (files.length === 0) print("Nothing was wired.");
    if (stateDir === undefined) return;
    if (purge) print(`Deleted the history in ${stateDir}.`);
    else if (stillWired.length > 0) print(`Still wired: ${stillWired.join(", ")}.`);
    else print(`Kept the history in ${stateDir}; --purge deletes it.`);
  },
});
