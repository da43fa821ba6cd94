import type { EventOf } from "@abreast/events-v3";
import { closeCall } from "./claims/calls.ts";
import { authorsOf, fileFields, holdings } from "./files.ts";
import type { Moment } from "./moment.ts";
import { sessionsNotEnded } from "./session.ts";
import type { Session } from "./view.ts";

const SILENCE_MS = 24 * 60 * 60 * 1000;

/** Ends the sessions whose client is gone or has been silent for a day, `most` of them at most. Gives their number. */
export function endDeadSessions(moment: Moment, most: number): number {
  const before = sessionsNotEnded(moment.view);
  let ended = 0;
  for (const session of before) if (ended < most && endIfGone(moment, session.id)) ended += 1;
  return before.length - sessionsNotEnded(moment.view).length;
}

export function endIfGone(moment: Moment, id: string): boolean {
  const session = moment.view.sessions[id];
  if (!session || session.ended) return false;
  const { process } = session.facts;
  if (process && !moment.world.mayBeRunning(process)) endSession(moment, session, "process_gone");
  else if (moment.now - session.heartbeatAt > SILENCE_MS) endSession(moment, session, "silence");
  return session.ended !== undefined;
}

/** Ends a session with all that it left open: its subagents, its calls and its turn. */
export function endSession(moment: Moment, session: Session, reason: string, ending = new Set<Session>()): void {
  ending.add(session);
  for (const child of sessionsNotEnded(moment.view)) {
    if (child.parent === session.id && !child.ended && !ending.has(child))
      endSession(moment, child, "parent_ended", ending);
  }
  closeTurn(moment, session, "abandoned");
  // A subagent's work is its parent's, and must not look abandoned while the parent goes on.
  const parent = moment.view.sessions[session.parent ?? ""];
  if (parent && !parent.ended) bequeath(moment, session.id, parent.id);
  moment.emit(session.id, { type: "session.ended", reason });
}

export function closeTurn(moment: Moment, session: Session, outcome: EventOf<"turn.completed">["outcome"]): void {
  closeCalls(moment, session, outcome === "interrupted" ? outcome : "abandoned");
  const { turn } = session;
  if (turn) moment.emit(session.id, { type: "turn.completed", turn_id: turn.id, outcome }, turn.event);
}

export function closeCalls(moment: Moment, session: Session, outcome: "interrupted" | "abandoned"): void {
  for (const call of session.calls) closeCall(moment, session, call, outcome);
}

/** Passes on a session's claims, its stash entries and its unread news. */
export function bequeath(moment: Moment, from: string, heir: string): void {
  const { view } = moment;
  if (view.sessions[from]?.inbox.length || Object.values(view.stashes).includes(from)) {
    moment.emit(heir, { type: "session.inherited", from });
  }
  for (const { file, claim } of holdings(view, (held) => authorsOf(held).includes(from))) {
    const fields = fileFields(file);
    if (claim.holder === from) {
      moment.emitClaim(heir, { type: "claim.taken", ...fields, basis: "inherited", from, state: claim.state });
    } else {
      moment.emitClaim(from, { type: "claim.left", ...fields });
      if (!authorsOf(claim).includes(heir)) moment.emitClaim(heir, { type: "claim.joined", ...fields });
    }
  }
}
