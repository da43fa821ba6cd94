import { pull } from "@abreast/engine";
import { renderPull, WAITING_FOR_QUEUE } from "@abreast/render";
import { defineCommand } from "citty";
import { atMost, callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "pull", description: "Pull with a rebase, under everyone's changes, and update the applied branches" },
  args: {
    markers: { type: "boolean", description: "On a conflict, go on, and leave git's conflict markers in the file" },
    ...sessionFlag,
  },
  async run({ args }) {
    atMost(0, args._);
    const workspace = openWorkspace();
    const options = { markers: args.markers === true, onWait: () => log.info(WAITING_FOR_QUEUE) };
    const pulled = await pull(workspace, callerOf(workspace, args.session), options);
    print(renderPull(pulled, commandFormatFor(workspace.checkout, process.cwd())));
  },
});
