import type { EventOf, Process } from "@abreast/events-v3";
import { claim } from "./claims/asked.ts";
import { judgeWrites } from "./claims/judge.ts";
import { isWaiting } from "./claims/queue.ts";
import type { Conflict } from "./claims/standing.ts";
import { fileKey } from "./files.ts";
import { inSameGroup, labelOf } from "./session.ts";
import type { Transaction } from "./transaction.ts";
import type { FileRef, Wait } from "./view.ts";

export interface Waiter {
  session: string;
  files: FileRef[];
  until: number;
  process: Process;
}

/** `ahead` are those who wait for the same files and came first. A `cycle` starts with the one asked to yield. */
export type WaitProgress =
  | { state: "claimed"; takenFrom: Conflict[] }
  | { state: "waiting" | "timed_out" | "holder_idle"; conflicts: Conflict[]; ahead: string[] }
  | { state: "yielded"; conflicts: Conflict[]; cycle: string[] };

/** One look at the queue: joins it, or takes the files, or gives up. */
export function advanceWait(tx: Transaction, waiter: Waiter): WaitProgress {
  const { view, now } = tx;
  const { session, files } = waiter;
  dropAbandoned(tx, waiter);
  const { conflicts } = judgeWrites(tx, session, files);
  const ahead = waitsAhead(tx, waiter).map((wait) => labelOf(view, wait.session));

  if (conflicts.length === 0 && ahead.length === 0) {
    const result = claim(tx, session, files);
    leaveQueue(tx, waiter, "claimed");
    return { state: "claimed", takenFrom: result.rejection ? [] : result.takenFrom };
  }

  joinQueue(tx, waiter);
  const cycle = cycleFrom(tx, [session]);
  if (cycle) {
    leaveQueue(tx, waiter, "yielded");
    return { state: "yielded", conflicts, cycle: cycle.map((id) => labelOf(view, id)) };
  }
  const state = conflicts.some(({ idle }) => idle) ? "holder_idle" : now >= waiter.until ? "timed_out" : "waiting";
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

/** The sessions that hold what this one is waiting for. */
export function awaitedBy(
  { view, now, world }: Pick<Transaction, "view" | "now" | "world">,
  session: string,
): string[] {
  const waits = view.waits.filter((wait) => wait.session === session && isWaiting({ now, world }, wait));
  const holders = waits.flatMap(({ files }) => files.flatMap((file) => view.claims[fileKey(file)]?.holder ?? []));
  return [...new Set(holders)].filter((holder) => !inSameGroup(view, holder, session));
}

function ownWait({ view }: Transaction, { session, process }: Waiter): Wait | undefined {
  return view.waits.find((wait) => wait.session === session && Bun.deepEquals(wait.process, process));
}

function waitsAhead(tx: Transaction, waiter: Waiter): Wait[] {
  const { view } = tx;
  const own = ownWait(tx, waiter);
  const wanted = waiter.files.map(fileKey).filter((key) => {
    const holder = view.claims[key]?.holder;
    return !holder || !inSameGroup(view, holder, waiter.session);
  });
  return (
    view.waits
      .slice(0, own ? view.waits.indexOf(own) : undefined)
      .filter((wait) => !inSameGroup(view, wait.session, waiter.session))
      .filter((wait) => wait.files.some((file) => wanted.includes(fileKey(file))))
      // One that is also waiting for a file of ours cannot go first.
      .filter((wait) => !awaitedBy(tx, wait.session).some((id) => inSameGroup(view, id, waiter.session)))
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
  for (const holder of awaitedBy(tx, last)) {
    if (inSameGroup(view, holder, first)) return path;
    const waiters = view.waits.map(({ session }) => session).filter((id) => inSameGroup(view, id, holder));
    for (const next of waiters.filter((id) => !path.includes(id))) {
      const cycle = cycleFrom(tx, [...path, next]);
      if (cycle) return cycle;
    }
  }
  return undefined;
}
