import type { EventOf, Process } from "@abreast/events-v3";
import type { Situation } from "./claims/authors.ts";
import type { Conflict } from "./claims/judge.ts";
import { obstacles, takeReservations } from "./claims/reservations.ts";
import { snapshot } from "./claims/snapshot.ts";
import { fileKey } from "./files.ts";
import { endDeadPeers } from "./reconciler.ts";
import { isFamily, labelOf } from "./session.ts";
import type { Transaction } from "./transaction.ts";
import type { FileRef, Notice, Wait } from "./view.ts";

export type Queue = Situation & Pick<Transaction, "access">;

export interface Waiter {
  session: string;
  files: FileRef[];
  until: number;
  process: Process;
}

/** `ahead` are those who wait for the same files and came first. A `cycle` starts with the one asked to yield. */
export type WaitProgress =
  | { state: "claimed" }
  | { state: "waiting" | "timed_out" | "holder_idle"; conflicts: Conflict[]; ahead: string[] }
  | { state: "yielded"; conflicts: Conflict[]; cycle: string[] };

/** One look at the queue: joins it, or takes the files, or gives up. */
export function advanceWait(tx: Transaction, waiter: Waiter): WaitProgress {
  const { view, now } = tx;
  const { session, files } = waiter;
  dropAbandoned(tx, waiter);
  endDeadPeers(tx, session);
  snapshot(tx, { files });
  const conflicts = inTheWay(tx, session, files);
  const ahead = waitsAhead(tx, waiter).map((wait) => labelOf(view, wait.session));

  if (conflicts.length === 0 && ahead.length === 0) {
    takeReservations(tx, session, files, true);
    leaveQueue(tx, waiter, "claimed");
    return { state: "claimed" };
  }

  joinQueue(tx, waiter);
  const cycle = cycleFrom(tx, [session]);
  if (cycle) {
    leaveQueue(tx, waiter, "yielded");
    return { state: "yielded", conflicts, cycle: cycle.map((id) => labelOf(view, id)) };
  }
  const state = conflicts.some(({ presence }) => presence === "idle")
    ? "holder_idle"
    : now >= waiter.until
      ? "timed_out"
      : "waiting";
  if (state !== "waiting") leaveQueue(tx, waiter, state);
  return { state, conflicts, ahead };
}

export function joinQueue(tx: Transaction, waiter: Waiter): void {
  if (ownWait(tx, waiter)) return;
  const { session, files, until, process } = waiter;
  const fields = { worktree: files[0]?.worktree || undefined, paths: files.map(({ path }) => path) };
  tx.emit(session, { type: "wait.started", ...fields, until: new Date(until).toISOString(), process });
}

export function leaveQueue(tx: Transaction, waiter: Waiter, outcome: EventOf<"wait.ended">["outcome"]): void {
  const own = ownWait(tx, waiter);
  const cycle = outcome === "yielded" ? cycleFrom(tx, [waiter.session]) : undefined;
  if (own) tx.emit(waiter.session, { type: "wait.ended", outcome, cycle }, own.event);
}

/** The sessions that stand in the way of what this one is waiting for. */
export function sessionsAwaitedBy(queue: Queue, session: string): string[] {
  const waits = queue.view.waits.filter((wait) => wait.session === session && isWaiting(queue, wait));
  const files = waits.flatMap((wait) => wait.files);
  return [...new Set(inTheWay(queue, session, files).map(({ id }) => id))];
}

/** Who waits for this session, and has not been told of yet. A wait that has ended is no news. */
export function awaitedNotices(queue: Queue, session: string): Notice[] {
  return queue.view.waits
    .filter((wait) => !wait.told.includes(session) && isWaiting(queue, wait))
    .flatMap((wait) => {
      const own = inTheWay(queue, wait.session, wait.files).filter(({ id }) => id === session);
      const about = { id: wait.event, kind: "awaited", by: labelOf(queue.view, wait.session) } as const;
      return own.flatMap(({ files, reason }) =>
        reason === "busy" ? [] : files.map(({ path }) => ({ ...about, path, reserved: reason === "reserved" })),
      );
    });
}

/** Hands files that have come free to those who wait for them, before `actor` can write there. A waiter only polls. */
export function serveWaiters(tx: Transaction, actor: string, files: readonly FileRef[]): void {
  const wanted = new Set(tx.view.waits.length > 0 ? files.map(fileKey) : []);
  for (const wait of tx.view.waits.filter((queued) => queued.files.some((file) => wanted.has(fileKey(file))))) {
    if (isFamily(tx.view, wait.session, actor)) return;
    const isServable = isWaiting(tx, wait) && wait.files.every((file) => wanted.has(fileKey(file)));
    if (isServable && inTheWay(tx, wait.session, wait.files).length === 0)
      takeReservations(tx, wait.session, wait.files, true);
  }
}

/** What a waiter waits for. After a refusal, that leaves out the peers whose lines are elsewhere in the same files. */
function inTheWay(situation: Situation, session: string, files: readonly FileRef[]): Conflict[] {
  const refused = situation.view.sessions[session]?.refused;
  const isBystander = ({ id, reason, files: held }: Conflict): boolean =>
    reason === "rewrite" &&
    refused?.bystanders.includes(id) === true &&
    held.every((file) => refused.files.some((other) => fileKey(other) === fileKey(file)));
  return obstacles(situation, session, files, ["working"]).filter((conflict) => !isBystander(conflict));
}

function isWaiting({ now, access }: Queue, wait: Wait): boolean {
  return wait.until > now && access.mayBeRunning(wait.process);
}

function ownWait({ view }: Transaction, { session, process }: Waiter): Wait | undefined {
  return view.waits.find((wait) => wait.session === session && Bun.deepEquals(wait.process, process));
}

function waitsAhead(tx: Transaction, waiter: Waiter): Wait[] {
  const { view } = tx;
  const own = ownWait(tx, waiter);
  const wanted = waiter.files.flatMap((file) => {
    const reserver = view.claims.get(file)?.reservation?.by;
    return reserver && isFamily(view, reserver, waiter.session) ? [] : fileKey(file);
  });
  return (
    view.waits
      .slice(0, own ? view.waits.indexOf(own) : undefined)
      .filter((wait) => !isFamily(view, wait.session, waiter.session))
      .filter((wait) => wait.files.some((file) => wanted.includes(fileKey(file))))
      // One that is also waiting for a file of ours cannot go first.
      .filter((wait) => !sessionsAwaitedBy(tx, wait.session).some((id) => isFamily(view, id, waiter.session)))
  );
}

/** A waiter that was killed must not keep its place in the queue. */
function dropAbandoned(tx: Transaction, waiter: Waiter): void {
  const own = ownWait(tx, waiter);
  for (const wait of tx.view.waits) {
    if (wait === own || isWaiting(tx, wait)) continue;
    tx.emit(wait.session, { type: "wait.ended", outcome: "abandoned" }, wait.event);
  }
}

/** Follows who waits for whom, until it comes back to where it began. */
function cycleFrom(tx: Transaction, path: string[]): string[] | undefined {
  const { view } = tx;
  const [first = "", last = first] = [path[0], path.at(-1)];
  for (const holder of sessionsAwaitedBy(tx, last)) {
    if (isFamily(view, holder, first)) return path;
    const waiters = view.waits.map(({ session }) => session).filter((id) => isFamily(view, id, holder));
    for (const next of waiters.filter((id) => !path.includes(id))) {
      const cycle = cycleFrom(tx, [...path, next]);
      if (cycle) return cycle;
    }
  }
  return undefined;
}
