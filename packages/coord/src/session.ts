import { PERSON, UNKNOWN } from "@abreast/events-v3";
import type { Call, Session, View } from "./view.ts";

/** Past this, an open call more likely belongs to a client that was killed. */
const LONGEST_CALL_MS = 2 * 60 * 60 * 1000;

export type Identity = Pick<Session, "id" | "client" | "name">;

export function instanceId(client: string, clientsOwnId: string): string {
  return `${client}:${clientsOwnId}`;
}

/** How an author is shown everywhere, which is also a name that commands take. */
export function labelOf(view: { sessions: Record<string, Identity> }, id: string): string {
  return id === PERSON || id === UNKNOWN ? id : sessionLabel(view.sessions[id] ?? { id });
}

export function sessionLabel({ id, name }: Pick<Session, "id" | "name">): string {
  return `agent-${name ?? id}`;
}

/** The session and its ancestors, nearest first. It stops short of repeating itself, should the links form a cycle. */
export function lineage(view: View, id: string): string[] {
  const ids: string[] = [];
  for (let at: string | undefined = id; at && !ids.includes(at); at = view.sessions[at]?.parent) ids.push(at);
  return ids;
}

export function inSameGroup(view: View, a: string, b: string): boolean {
  if (a === b) return true;
  if (!view.sessions[a]?.parent && !view.sessions[b]?.parent) return false;
  const ofB = lineage(view, b);
  return lineage(view, a).some((id) => ofB.includes(id));
}

/** Whether they are the same session, or one is the other's subagent. Siblings are peers, and so are a teammate and its lead. */
export function isFamily(view: View, a: string, b: string): boolean {
  const worksFor = (child: string, ancestor: string): boolean =>
    lineage(view, child).find((id) => id === ancestor || view.sessions[id]?.facts.teammate) === ancestor;
  return worksFor(a, b) || worksFor(b, a);
}

/** What is wrong with the evidence for a session's parent, if anything. */
export function parentConflict(view: View, session: Session): "different_parents" | "cycle" | undefined {
  if (session.facts.parent !== session.parent) return "different_parents";
  const last = lineage(view, session.id).at(-1) ?? session.id;
  return view.sessions[last]?.parent ? "cycle" : undefined;
}

/** A session fires no hook during a long command, so an open call keeps it live. */
export function isLive(session: Session, now: number, freshnessMs: number): boolean {
  const silentMs = now - session.heartbeatAt;
  if (session.ended || silentMs <= freshnessMs) return !session.ended;
  return silentMs <= LONGEST_CALL_MS && session.calls.length > 0;
}

export function sessionsNotEnded(view: View): Session[] {
  return Object.values(view.sessions).filter((session) => !session.ended);
}

/** Whether the text is the session's name, its label, its instance id or the client's own id for it. */
export function answersTo({ id, client, name }: Identity, text: string): boolean {
  return [text, text.replace(/^agent-/, "")].some(
    (form) => id === form || id === instanceId(client, form) || name?.toLowerCase() === form.toLowerCase(),
  );
}

/** The sessions that a user means by the text: those not ended, if there are any. */
export function sessionsCalled(view: View, text: string): Session[] {
  const matches = Object.values(view.sessions).filter((session) => answersTo(session, text));
  const current = matches.filter((session) => !session.ended);
  return current.length > 0 ? current : matches;
}

/**
 * What a session is doing right now, for display. It needs no file of its own,
 * because the view takes in the ready WAL and so knows of a call as soon as its hook does.
 */
export function intentOf(session: Session): Call | undefined {
  return session.calls.at(-1);
}

/** Whether the call may write files that its text does not name. A tool that we do not know may. */
export function isOpaque({ action }: Pick<Call, "action">): boolean {
  return action === "script" || action === "other";
}
