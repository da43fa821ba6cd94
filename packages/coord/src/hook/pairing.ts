import { pastCallKey } from "../fold/sessions.ts";
import type { ReportedCall } from "../signal.ts";
import type { Call, Session } from "../view.ts";

// Some clients report one shell call twice, through a generic hook and through an alias that may lack the call's id.

/** The open call that a request merely repeats, if any. */
export function repeatedCall(session: Session, reported: ReportedCall): Call | undefined {
  if (reported.id !== undefined) return withId(session, reported);
  // An alias never repeats an alias: equal commands in a row are separate calls.
  return session.calls.findLast((call) => reported.alias && !call.alias && hasSameCommand(call, reported));
}

/** The open call that a result closes; `echo` when it is a second report; undefined when its request never came. */
export function answeredCall(session: Session, reported: ReportedCall): Call | "echo" | undefined {
  const call =
    withId(session, reported) ??
    session.calls.find((open) => (open.alias || reported.id === undefined) && hasSameCommand(open, reported));
  // The generic hook follows the alias, and only it knows the outcome.
  if (call) return reported.alias && !call.alias ? "echo" : call;
  const closed = [pastCallKey(reported), reported.commandHash];
  return session.pastCalls.some((key) => closed.includes(key)) ? "echo" : undefined;
}

/** One id can cover a read and then a write, so the tool is part of the key. */
function withId(session: Session, { id, tool }: ReportedCall): Call | undefined {
  return session.calls.find((call) => call.id === id && call.tool === tool);
}

function hasSameCommand(call: Call, reported: ReportedCall): boolean {
  return call.tool === reported.tool && call.commandHash === reported.commandHash;
}
