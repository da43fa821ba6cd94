import { isFamily } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { Session, View } from "../view.ts";
import type { Danger } from "./hazard.ts";

/** Records that a session's hook finds its worktree on another branch than its last one did. */
export function noteBranch(tx: Transaction, session: Session, from: string, to: string): void {
  const { worktree = "" } = session.facts;
  const known = tx.view.switches[worktree]?.to === to;
  const saysSo = session.calls.some(({ movesHead }) => movesHead);
  const others = moversIn(tx.view, worktree).filter((id) => id !== session.id);
  const ranScript = session.calls.some(({ action }) => action === "script") && others.length === 0;
  const switched = { type: "branch.switched", worktree: worktree || undefined, to } as const;
  if (!known && saysSo) tx.emit(session.id, switched);
  else if (!known && ranScript) tx.emit(session.id, { ...switched, inferred: true });
  if (!saysSo || (known && tx.view.switches[worktree]?.by !== session.id))
    tx.emit(session.id, { type: "head.moved", from, to });
}

/** A commit would land on a branch that a peer checked out, and that the session has not committed on since. */
export function dangerOfBranch({ view }: Transaction, session: Session, worktree: string): Danger[] {
  const { movedFrom: from, facts } = session;
  const to = facts.branch;
  if (from === undefined || to === undefined || facts.worktree !== worktree) return [];
  const known = view.switches[worktree];
  // The call that did it may still be running.
  const [mover] = moversIn(view, worktree).filter((id) => id !== session.id);
  const { by, inferred } = known?.to === to ? known : { by: mover, inferred: true as const };
  return by && !isFamily(view, by, session.id) ? [{ peer: by, kind: "branch", branch: { from, to }, inferred }] : [];
}

function moversIn(view: View, worktree: string): string[] {
  return Object.values(view.sessions).flatMap(({ id, calls }) =>
    calls.some((call) => call.movesHead && call.worktree === worktree) ? id : [],
  );
}
