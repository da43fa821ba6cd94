import { pushBranch } from "@abreast/engine";
import { renderPush } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { print } from "../output/print.ts";
import { treeProgress } from "../output/progress.ts";

export default defineCommand({
  meta: { name: "push", description: "Push a branch, with the pre-push hook in a private tree of its commit" },
  args: {
    branch: { type: "positional", required: false, description: "By default, your applied branch" },
    ...sessionFlag,
  },
  async run({ args }) {
    const workspace = openWorkspace();
    const report = await pushBranch(workspace, callerOf(workspace, args.session), {
      word: args.branch,
      progress: treeProgress(),
    });
    print(renderPush(report, commandFormatFor(workspace.checkout, process.cwd())));
  },
});
