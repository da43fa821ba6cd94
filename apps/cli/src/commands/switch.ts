import { switchTo } from "@abreast/engine";
import { quoted, renderSwitch, WAITING_FOR_QUEUE } from "@abreast/render";
import { defineCommand } from "citty";
import { atMost, callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "switch", description: "Move HEAD to another branch, under everyone's uncommitted changes" },
  args: {
    branch: { type: "positional", required: true, description: "A local or a remote branch, or - for the last one" },
    ...sessionFlag,
  },
  async run({ args }) {
    atMost(1, args._);
    const workspace = openWorkspace();
    const options = { name: args.branch, onWait: () => log.info(WAITING_FOR_QUEUE) };
    const switched = await switchTo(workspace, callerOf(workspace, args.session), options);
    if (!switched) return print(`Already on ${quoted(args.branch)}.`);
    print(renderSwitch(switched, commandFormatFor(workspace.checkout, process.cwd())));
  },
});
