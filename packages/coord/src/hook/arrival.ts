import type { Facts } from "@abreast/events-v3";
import { giveName } from "../names.ts";
import { bequeath, endSession } from "../reconciler.ts";
import { instanceId, sessionsNotEnded } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { Session } from "../view.ts";

/** Without a pid to go by, a session that `/clear` ended is the predecessor of one that starts this soon after. */
const CLEAR_GAP_MS = 5000;
const LONGEST_BEAT_MS = 30_000;

/** The session that a hook speaks for. It begins, or revives, if it has to. */
export function arrive(tx: Transaction, client: string, ownId: string, facts: Facts, source?: string): Session {
  const { view } = tx;
  const id = instanceId(client, ownId);
  const known = view.sessions[id];
  const starts = !known || known.ended !== undefined;
  const news = Object.entries(facts).filter(
    ([key, value]) => value !== undefined && (starts || !Bun.deepEquals(value, known.facts[key as keyof Facts])),
  );
  if (news.length > 0) tx.learn(id, Object.fromEntries(news));
  if (starts) tx.emit(id, { type: "session.started", client, source });

  const session = view.sessions[id];
  if (!session) throw new Error(`${id} did not start`);
  const lostItsName = (): boolean =>
    sessionsNotEnded(view).some((peer) => peer !== session && peer.name === session.name);
  if (starts && session.name && lostItsName()) giveName(tx, session);
  return session;
}

/** A command can be the first that is heard of a session, as when it was wired in mid-turn. */
export function joinAs(tx: Transaction, client: string, id: string): Session {
  return arrive(tx, client, id.slice(instanceId(client, "").length), {});
}

/** Records a hook that made no event of its own, if the last heartbeat is getting old. */
export function keepAlive(tx: Transaction, session: Session): void {
  if (session.ended) return;
  const due = tx.now - session.heartbeatAt > Math.min(tx.settings.freshnessMs / 20, LONGEST_BEAT_MS);
  if (due || tx.hasUnrecordedFacts(session.id)) tx.emit(session.id, { type: "session.heartbeat" });
}

/** `/clear` starts a new session in the same client, and the work of the old one is still that client's. */
export function succeedCleared(tx: Transaction, session: Session): void {
  const { process } = session.facts;
  const wasCleared = (earlier: Session): boolean => earlier.ended?.reason === "clear";
  const isPredecessor = (earlier: Session): boolean =>
    process
      ? Bun.deepEquals(earlier.facts.process, process) && (wasCleared(earlier) || !earlier.ended)
      : !earlier.facts.process && wasCleared(earlier) && tx.now - (earlier.ended?.at ?? 0) < CLEAR_GAP_MS;
  const [predecessor, rival] = Object.values(tx.view.sessions)
    .filter((earlier) => earlier !== session && earlier.client === session.client && !earlier.parent && !earlier.heir)
    .filter(isPredecessor)
    .sort((a, b) => (b.ended?.at ?? 0) - (a.ended?.at ?? 0) || b.heartbeatAt - a.heartbeatAt);
  if (!predecessor || (rival && !process)) return;
  if (!predecessor.ended) endSession(tx, predecessor, "clear");
  bequeath(tx, predecessor.id, session.id, { successor: true });
}
