import { instanceId, labelOf, lineage, type Session, sessionsCalled, type View } from "@abreast/coord";
import type { Caller } from "@abreast/engine";
import { adapters, type Environment } from "@abreast/hooks";
import { CliError, oneLine } from "@abreast/render";
import { unnamedCaller } from "./unnamed-caller.ts";

const MOST_NAMED = 12;

/** Undefined when the environment names no session, and so a person is running the command. */
export function callerFrom(view: View, env: Environment): Caller | undefined {
  const named = adapters.flatMap((adapter) => {
    const { name, callers, capabilities } = adapter;
    const ids = callers(env).map((id) => instanceId(name, id));
    const id = ids.find((candidate) => view.sessions[candidate]) ?? unnamedCaller(view, adapter, env)?.id ?? ids[0];
    return id ? [{ id, client: name, exact: capabilities.namesSubagents }] : [];
  });
  // A subagent's shell can have its parent's environment, and a nested client's has both clients'.
  const mayBe = (session: Session): boolean =>
    named.some(({ id, exact }) => (exact ? id === session.id : lineage(view, session.id).includes(id)));
  const [flagged] = Object.values(view.sessions)
    .flatMap((session) => session.calls.filter((call) => call.invokesCli).map(({ event }) => ({ session, event })))
    .filter(({ session }) => mayBe(session))
    .sort((a, b) => (a.event < b.event ? 1 : -1));
  const [lastHeard] = named.flatMap(({ id }) => view.sessions[id] ?? []).sort((a, b) => b.heartbeatAt - a.heartbeatAt);
  const known = flagged?.session ?? lastHeard;
  return known ? { id: known.id, client: known.client } : named[0] && { ...named[0], isNew: true };
}

/** The one session that a user means by a name or an id. */
export function sessionCalled(view: View, text: string): Session {
  const [session, ...namesakes] = sessionsCalled(view, text);
  if (!session) throw new CliError(`No session is called "${oneLine(text)}".`, sessionsThereAre(view));
  if (namesakes.length === 0) return session;
  const ids = [session, ...namesakes].map(({ id }) => oneLine(id)).join(", ");
  throw new CliError(`Several sessions are called "${oneLine(text)}".`, `Give an instance id: ${ids}.`);
}

/** For an error about a name. The sessions that have not ended come first. */
export function sessionsThereAre(view: View): string {
  const sessions = Object.values(view.sessions).sort((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended)));
  const labels = sessions
    .slice(0, MOST_NAMED)
    .map(({ id, ended }) => oneLine(labelOf(view, id)) + (ended ? " (ended)" : ""));
  if (labels.length === 0) return "There are no sessions.";
  return `The sessions are ${labels.join(", ")}${sessions.length > MOST_NAMED ? " and more: see agents list --all" : ""}.`;
}
