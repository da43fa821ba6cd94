import { endDeadSessions, snapshot, Transaction, type View } from "@abreast/coord";
import type { Draft } from "@abreast/events-v3";
import { Access } from "../access/access.ts";
import { migrate } from "../migration.ts";
import type { Workspace } from "../workspace.ts";

/** Starts a decision. */
export function begin(
  { settings }: Pick<Workspace, "settings">,
  access: Access,
  draft: Draft<View>,
  now: number,
): Transaction {
  access.git.forgetHeads();
  const tx = new Transaction(draft, access, settings, now);
  access.decision = tx;
  if (tx.view.migration.isDue) migrate(tx, access);
  return tx;
}

/** Makes a decision, and stores none of it. */
export function dryRun<R>(
  workspace: Pick<Workspace, "checkout" | "settings" | "store">,
  decide: (tx: Transaction, access: Access) => R,
): R {
  const access = new Access(workspace.checkout, { readOnly: true });
  return workspace.store.dryRun((draft) => decide(begin(workspace, access, draft, Date.now()), access));
}

/** As `currentState`, for the files that already have authors. Unless one of those has changed, it starts no git. */
export function stateAtAGlance(workspace: Pick<Workspace, "checkout" | "settings" | "store">): Transaction {
  return dryRun(workspace, (tx) => {
    endDeadSessions(tx, Number.POSITIVE_INFINITY);
    snapshot(tx, { glance: "all", hurried: "hook" });
    return tx;
  });
}

/** A dry run whose view has what has happened since the last hook: commits, losses, the person's edits. */
export function currentState(workspace: Pick<Workspace, "checkout" | "settings" | "store">): Transaction {
  return dryRun(workspace, (tx) => {
    endDeadSessions(tx, Number.POSITIVE_INFINITY);
    snapshot(tx, { glance: "all", worktree: workspace.checkout.worktree.name, hurried: "hook" });
    return tx;
  });
}
