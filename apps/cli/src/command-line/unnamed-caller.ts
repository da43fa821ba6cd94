import { labelOf, lineage, type Session, sessionsNotEnded, type View } from "@abreast/coord";
import { ancestorPids } from "@abreast/engine";
import { processOf } from "@abreast/events-v3";
import type { Adapter, Environment } from "@abreast/hooks";
import { oneLine, usageError } from "@abreast/render";

/** Signs that a session is the one running this command, strongest first. */
const SIGNS: ((session: Session) => boolean)[] = [
  ({ calls }) => calls.some(({ invokesCli }) => invokesCli),
  ({ calls }) => calls.some(({ commandHash }) => commandHash !== undefined),
  ({ turn }) => turn !== undefined,
];

/** The session behind a shell whose environment shows only which client it belongs to. */
export function unnamedCaller(view: View, adapter: Adapter, env: Environment): Session | undefined {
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
