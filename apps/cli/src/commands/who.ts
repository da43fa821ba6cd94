import { whoWrote } from "@abreast/engine";
import { renderWho } from "@abreast/render";
import { defineCommand } from "citty";
import { atMost, fileArgument, openWorkspace } from "../command-line/arguments.ts";
import { print, printJson } from "../output/print.ts";

export default defineCommand({
  meta: { name: "who", description: "Say who wrote which uncommitted lines of a file" },
  args: {
    path: { type: "positional", required: true, description: "The file" },
    json: { type: "boolean", description: "Print JSON" },
  },
  run({ args }) {
    atMost(1, args._);
    const workspace = openWorkspace();
    const found = whoWrote(workspace, fileArgument(workspace, args.path));
    if (args.json) printJson(found);
    else print(renderWho(found, Date.now()));
  },
});
