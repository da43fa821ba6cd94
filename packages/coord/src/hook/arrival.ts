import type { Facts } from "@abreast/events-v3";
import { giveName } from "../names.ts";
import { bequeath, endSession } from "../reconciler.ts";
import { instanceId, sessionsNotEnded } from "../session.ts";
import type { SignalOf } from "../signal.ts";
import type { Transaction } from "../transaction.ts";
import type { Session } from "../view.ts";

/** Without a pid to go by, a session's successor is one that starts this soon after its end. */
const SUCCESSION_GAP_MS = 5000;
const LONGEST_BEAT_MS = 30_000;

/** The session that a hook speaks for. It begins, or revives, if it has to. */
export function arrive(tx: Transaction, client: string, ownId: string, facts: Facts, source?: string): Session {
  const { view } = tx;
  const id = instanceId(client, ownId);
  const known = view.sessions[id];
  const starts = !known || known.ended !== undefined;
  const origin = !facts.parent && (starts || source) ? tx.access.origin() : undefined;
  const news = Object.entries({ ...facts, origin }).filter(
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

/** A client that clears or backgrounds a session goes on under a new id, and the old one's work is still its own. */
export function succeed(tx: Transaction, session: Session, start: SignalOf<"session_start">): void {
  const predecessor = predecessorOf(tx, session, start);
  if (!predecessor) return;
  if (!predecessor.ended) endSession(tx, predecessor, "clear");
  bequeath(tx, predecessor.id, session.id, { successor: true });
}

function predecessorOf(
  { view, now }: Transaction,
  session: Session,
  { source, follows }: SignalOf<"session_start">,
): Session | undefined {
  const isCleared = source === "clear";
  const reason = isCleared ? "clear" : follows;
  if (!reason) return undefined;
  const { process } = session.facts;
  const candidates = Object.values(view.sessions).filter(
    (other) => other !== session && other.client === session.client && !other.parent && !other.heir,
  );

  const [inSameProcess] = candidates
    .filter(({ facts }) => process && Bun.deepEquals(facts.process, process))
    // A cleared session's end may not have been reported yet.
    .filter(({ ended }) => (ended ? ended.reason === reason : isCleared))
    .sort((a, b) => (b.ended?.at ?? now) - (a.ended?.at ?? now) || b.heartbeatAt - a.heartbeatAt);
  if (inSameProcess) return inSameProcess;

  const justEnded = candidates
    .filter(({ ended }) => ended?.reason === reason && now - ended.at < SUCCESSION_GAP_MS)
    // A clear stays in its process, so a session of another process is not the one.
    .filter(({ facts }) => !(isCleared && process && facts.process));
  return justEnded.length === 1 ? justEnded[0] : undefined;
}
