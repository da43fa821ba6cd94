import { endDeadSessions, joinAs, type Session, snapshot, type Transaction } from "@abreast/coord";
import { type AppliedBranch, listBranches } from "./branch/list.ts";
import { dryRun } from "./transactions/begin.ts";
import { submitAnd } from "./transactions/submit.ts";
import type { Caller, Workspace } from "./workspace.ts";

type Readable = Pick<Workspace, "checkout" | "settings" | "store">;

/** The checkout as it is now, with what has happened since the last hook: commits, losses, the person's edits. It stores nothing. */
export function currentState(workspace: Readable): { tx: Transaction; branches: AppliedBranch[] } {
  return dryRun(workspace, (tx, access) => {
    endDeadSessions(tx, Number.POSITIVE_INFINITY);
    snapshot(tx, { glance: "all", worktree: workspace.checkout.worktree.name, hurried: "hook" });
    return { tx, branches: listBranches(tx, access) };
  });
}

/** As `currentState`, for the files that already have authors. Unless one of those has changed, it starts no git. */
export function stateAtAGlance(workspace: Readable): Transaction {
  return dryRun(workspace, (tx) => {
    endDeadSessions(tx, Number.POSITIVE_INFINITY);
    snapshot(tx, { glance: "all", hurried: "hook" });
    return tx;
  });
}

/** The state that a session's box shows. It records that the box was shown, and the task if one is given. */
export function sessionState(
  workspace: Workspace,
  caller: Caller,
  task: string | undefined,
): { tx: Transaction; session: Session; branches: AppliedBranch[] } {
  const read = (tx: Transaction) => {
    snapshot(tx, { glance: { session: caller.id }, hurried: "hook" });
    return { tx, session: joinAs(tx, caller.client, caller.id) };
  };
  // An agent that only looks into a checkout where it does not work must not leave a session there.
  const onlyLooks = task === undefined && caller.isNew;
  const state = onlyLooks
    ? dryRun(workspace, read)
    : submitAnd(workspace, caller, { command: "status", task }, read).value;
  // Apart from the transaction above, which may run under the lock, since this asks git.
  return { ...state, branches: state.tx.view.branches.length > 0 ? dryRun(workspace, listBranches) : [] };
}
