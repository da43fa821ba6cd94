import type { EventOf } from "@abreast/events-v3";
import { closeCall } from "./claims/calls.ts";
import { authorsOf, fileFields, holdings } from "./files.ts";
import { sessionsNotEnded } from "./session.ts";
import type { Transaction } from "./transaction.ts";
import type { Session } from "./view.ts";

const SILENCE_MS = 24 * 60 * 60 * 1000;

/** Ends the sessions whose client is gone or has been silent for a day, `most` of them at most. Gives their number. */
export function endDeadSessions(tx: Transaction, most: number): number {
  const before = sessionsNotEnded(tx.view);
  let ended = 0;
  for (const session of before) if (ended < most && endIfGone(tx, session.id)) ended += 1;
  return before.length - sessionsNotEnded(tx.view).length;
}

export function endIfGone(tx: Transaction, id: string): boolean {
  const session = tx.view.sessions[id];
  if (!session || session.ended) return false;
  const { process } = session.facts;
  if (process && !tx.world.mayBeRunning(process)) endSession(tx, session, "process_gone");
  else if (tx.now - session.heartbeatAt > SILENCE_MS) endSession(tx, session, "silence");
  return session.ended !== undefined;
}

/** Ends a session with all that it left open: its subagents, its calls and its turn. */
export function endSession(tx: Transaction, session: Session, reason: string, ending = new Set<Session>()): void {
  ending.add(session);
  for (const child of sessionsNotEnded(tx.view)) {
    if (child.parent === session.id && !child.ended && !ending.has(child))
      endSession(tx, child, "parent_ended", ending);
  }
  closeTurn(tx, session, "abandoned");
  // A subagent's work is its parent's, and must not look abandoned while the parent goes on.
  const parent = tx.view.sessions[session.parent ?? ""];
  if (parent && !parent.ended) bequeath(tx, session.id, parent.id);
  tx.emit(session.id, { type: "session.ended", reason });
}

export function closeTurn(tx: Transaction, session: Session, outcome: EventOf<"turn.completed">["outcome"]): void {
  closeCalls(tx, session, outcome === "interrupted" ? outcome : "abandoned");
  const { turn } = session;
  if (turn) tx.emit(session.id, { type: "turn.completed", turn_id: turn.id, outcome }, turn.event);
}

export function closeCalls(tx: Transaction, session: Session, outcome: "interrupted" | "abandoned"): void {
  for (const call of session.calls) closeCall(tx, session, call, outcome);
}

/** Passes on a session's claims, its stash entries and its unread news. */
export function bequeath(tx: Transaction, from: string, heir: string): void {
  const { view } = tx;
  if (view.sessions[from]?.inbox.length || Object.values(view.stashes).includes(from)) {
    tx.emit(heir, { type: "session.inherited", from });
  }
  for (const { file, claim } of holdings(view, (held) => authorsOf(held).includes(from))) {
    const fields = fileFields(file);
    if (claim.holder === from) {
      tx.emitClaim(heir, { type: "claim.taken", ...fields, basis: "inherited", from, state: claim.state });
    } else {
      tx.emitClaim(from, { type: "claim.left", ...fields });
      if (!authorsOf(claim).includes(heir)) tx.emitClaim(heir, { type: "claim.joined", ...fields });
    }
  }
}
