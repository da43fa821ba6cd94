import {
  instanceId,
  labelOf,
  lineage,
  type Session,
  sessionsCalled,
  sessionsNotEnded,
  type View,
} from "@abreast/coord";
import { ancestorPids, type Caller } from "@abreast/engine";
import { processOf } from "@abreast/events-v3";
import { type Adapter, adapters, type Environment } from "@abreast/hooks";
import { CliError, oneLine, usageError } from "@abreast/render";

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
function sessionsThereAre(view: View): string {
  const sessions = Object.values(view.sessions).sort((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended)));
  const labels = sessions
    .slice(0, MOST_NAMED)
    .map(({ id, ended }) => oneLine(labelOf(view, id)) + (ended ? " (ended)" : ""));
  if (labels.length === 0) return "There are no sessions.";
  return `The sessions are ${labels.join(", ")}${sessions.length > MOST_NAMED ? " and more: see agents list --all" : ""}.`;
}

/** Signs that a session is the one running this command, strongest first. */
const SIGNS: ((session: Session) => boolean)[] = [
  ({ calls }) => calls.some(({ invokesCli }) => invokesCli),
  ({ calls }) => calls.some(({ commandHash }) => commandHash !== undefined),
  ({ turn }) => turn !== undefined,
];

/** The session behind a shell whose environment shows only which client it belongs to. */
function unnamedCaller(view: View, adapter: Adapter, env: Environment): Session | undefined {
  const kind = adapter.unnamedCaller?.(env);
  if (!kind) return undefined;
  const ancestors = ancestorPids();
  const candidates = sessionsNotEnded(view).filter(
    (session) =>
      session.client === adapter.name &&
      (session.parent ? "subagent" : "session") === kind &&
      mayRunUnder(view, session, ancestors),
  );
  const likeliest = SIGNS.map((sign) => candidates.filter(sign)).find(({ length }) => length > 0) ?? [];
  if (likeliest.length <= 1) return likeliest[0];
  const labels = likeliest.map(({ id }) => oneLine(labelOf(view, id))).join(", ");
  throw usageError(
    `${adapter.title} does not say which session runs this command, and several are at work: ${labels}.`,
    "Run it again. If that fails too, add --session with your own name.",
  );
}

/** False only when the session's client is known to be none of the ancestors. */
function mayRunUnder(view: View, { id }: Session, ancestors: number[] | undefined): boolean {
  const client = view.sessions[lineage(view, id).at(-1) ?? id]?.facts.process;
  return !client || !ancestors || client.scope !== processOf(client.pid).scope || ancestors.includes(client.pid);
}
