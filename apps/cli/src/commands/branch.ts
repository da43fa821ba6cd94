import {
  applyBranch,
  type BranchReport,
  type Caller,
  currentBranches,
  inQueue,
  mergeBranch,
  rebaseBranch,
  unapplyBranch,
  type Workspace,
} from "@abreast/engine";
import { branchesAsJson, renderBranches, renderBranchReport, WAITING_FOR_QUEUE } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print, printJson } from "../output/print.ts";

const ARGS = {
  branch: { type: "positional", required: true, description: "The branch's name" },
  ...sessionFlag,
} as const;

const apply = defineCommand({
  meta: { name: "apply", description: "Lay a local or remote branch's lines in the tree, beside everyone's" },
  args: { ...ARGS, markers: { type: "boolean", description: "On a conflict, go ahead and leave conflict markers" } },
  run: ({ args }) =>
    report(args.session, (workspace, caller) => applyBranch(workspace, caller, args.branch, args.markers === true)),
});

function acting(name: string, description: string, act: typeof unapplyBranch) {
  return defineCommand({
    meta: { name, description },
    args: ARGS,
    run: ({ args }) => report(args.session, (workspace, caller) => act(workspace, caller, args.branch)),
  });
}

export default defineCommand({
  meta: { name: "branch", description: "List the applied branches, or apply, unapply, rebase or merge one" },
  args: { json: { type: "boolean", description: "Print JSON" } },
  subCommands: {
    apply,
    unapply: acting("unapply", "Take a branch's lines out of the tree, and keep its commits", unapplyBranch),
    rebase: acting(
      "rebase",
      "Replay a branch on the newest of its target, with those that are stacked on it",
      rebaseBranch,
    ),
    merge: acting("merge", "Land a branch's commits on the branch that is checked out", mergeBranch),
  },
  run({ args }) {
    const workspace = openWorkspace();
    const branches = currentBranches(workspace);
    if (args.json) printJson(branchesAsJson(branches));
    else print(renderBranches(branches, commandFormatFor(workspace.checkout, process.cwd())));
  },
});

async function report(
  session: string | undefined,
  act: (workspace: Workspace, caller: Caller | undefined) => BranchReport,
): Promise<void> {
  const workspace = openWorkspace();
  const caller = callerOf(workspace, session);
  const done = await inQueue(
    workspace.checkout,
    () => log.info(WAITING_FOR_QUEUE),
    () => act(workspace, caller),
  );
  print(renderBranchReport(done, commandFormatFor(workspace.checkout, process.cwd())));
}
