import { isValidName } from "@abreast/coord";
import { submit } from "@abreast/engine";
import { quoted, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { atMost, openWorkspace, requireCaller, sessionFlag } from "../command-line/arguments.ts";
import { outcome, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "name", description: "Rename this session" },
  args: { name: { type: "positional", required: true, description: "Shown as agent-NAME" }, ...sessionFlag },
  run({ args }) {
    atMost(1, args._);
    const name = args.name.replace(/^agent-/, "");
    if (!isValidName(name)) {
      throw usageError(
        `${quoted(name, 60)} cannot be a name.`,
        "Use up to 32 letters, digits, dots, dashes and underscores.",
      );
    }
    const workspace = openWorkspace();
    const submitted = submit(workspace, requireCaller(workspace, args.session), { command: "name", name });
    print(outcome(submitted, `You are agent-${name}.`, `the name agent-${name}`));
  },
});
