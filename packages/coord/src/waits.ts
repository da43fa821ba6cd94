import type { EventOf, Process } from "@abreast/events-v3";
import { claim } from "./claims/asked.ts";
import { judgeWrites } from "./claims/judge.ts";
import { isWaiting } from "./claims/queue.ts";
import type { Conflict } from "./claims/standing.ts";
import { fileKey } from "./files.ts";
import type { Moment } from "./moment.ts";
import { inSameGroup, labelOf } from "./session.ts";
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
export function advanceWait(moment: Moment, waiter: Waiter): WaitProgress {
  const { view, now } = moment;
  const { session, files } = waiter;
  dropAbandoned(moment, waiter);
  const { conflicts } = judgeWrites(moment, session, files);
  const ahead = waitsAhead(moment, waiter).map((wait) => labelOf(view, wait.session));

  if (conflicts.length === 0 && ahead.length === 0) {
    const result = claim(moment, session, files);
    leaveQueue(moment, waiter, "claimed");
    return { state: "claimed", takenFrom: result.rejection ? [] : result.takenFrom };
  }

  joinQueue(moment, waiter);
  const cycle = cycleFrom(moment, [session]);
  if (cycle) {
    leaveQueue(moment, waiter, "yielded");
    return { state: "yielded", conflicts, cycle: cycle.map((id) => labelOf(view, id)) };
  }
  const state = conflicts.some(({ idle }) => idle) ? "holder_idle" : now >= waiter.until ? "timed_out" : "waiting";
  if (state !== "waiting") leaveQueue(moment, waiter, state);
  return { state, conflicts, ahead };
}

export function joinQueue(moment: Moment, waiter: Waiter): void {
  if (ownWait(moment, waiter)) return;
  const { session, files, until, process } = waiter;
  const fields = { worktree: files[0]?.worktree || undefined, paths: files.map(({ path }) => path) };
  moment.emit(session, { type: "wait.started", ...fields, until: new Date(until).toISOString(), process });
}

export function leaveQueue(moment: Moment, waiter: Waiter, outcome: EventOf<"wait.ended">["outcome"]): void {
  const own = ownWait(moment, waiter);
  const cycle = outcome === "yielded" ? cycleFrom(moment, [waiter.session]) : undefined;
  if (own) moment.emit(waiter.session, { type: "wait.ended", outcome, cycle }, own.event);
}

/** The sessions that hold what this one is waiting for. */
export function awaitedBy({ view, now, world }: Pick<Moment, "view" | "now" | "world">, session: string): string[] {
  const waits = view.waits.filter((wait) => wait.session === session && isWaiting({ now, world }, wait));
  const holders = waits.flatMap(({ files }) => files.flatMap((file) => view.claims[fileKey(file)]?.holder ?? []));
  return [...new Set(holders)].filter((holder) => !inSameGroup(view, holder, session));
}

function ownWait({ view }: Moment, { session, process }: Waiter): Wait | undefined {
  return view.waits.find((wait) => wait.session === session && Bun.deepEquals(wait.process, process));
}

function waitsAhead(moment: Moment, waiter: Waiter): Wait[] {
  const { view } = moment;
  const own = ownWait(moment, waiter);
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
      .filter((wait) => !awaitedBy(moment, wait.session).some((id) => inSameGroup(view, id, waiter.session)))
  );
}

/** A waiter that was killed must not keep its place in the queue. */
function dropAbandoned(moment: Moment, waiter: Waiter): void {
  const own = ownWait(moment, waiter);
  for (const wait of moment.view.waits) {
    if (wait === own || isWaiting(moment, wait)) continue;
    moment.emit(wait.session, { type: "wait.ended", outcome: "abandoned" }, wait.event);
  }
}

/** Follows who waits for whom, until it comes back to where it began. */
function cycleFrom(moment: Moment, path: string[]): string[] | undefined {
  const { view } = moment;
  const [first = "", last = first] = [path[0], path.at(-1)];
  for (const holder of awaitedBy(moment, last)) {
    if (inSameGroup(view, holder, first)) return path;
    const waiters = view.waits.map(({ session }) => session).filter((id) => inSameGroup(view, id, holder));
    for (const next of waiters.filter((id) => !path.includes(id))) {
      const cycle = cycleFrom(moment, [...path, next]);
      if (cycle) return cycle;
    }
  }
  return undefined;
}
