import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import * as v from "valibot";

const MOST_KEPT = 20;
const RECENT_MS = 24 * 60 * 60 * 1000;

/** One way in which the hook failed. Repeats are counted. */
export interface Failure {
  message: string;
  count: number;
  time: string;
}

/** The hook's failures of the last day, oldest first. */
export function recentFailures(checkout: Checkout): Failure[] {
  if (!existsSync(pathOf(checkout))) return [];
  const failure = v.object({ message: v.string(), count: v.number(), time: v.string() });
  const record = v.pipe(v.string(), v.parseJson(), v.array(failure));
  const failures = v.parse(v.fallback(record, []), readFileSync(pathOf(checkout), "utf8"));
  return failures.filter(({ time }) => Date.now() - Date.parse(time) < RECENT_MS);
}

/** Takes no lock: two hooks that fail at once can lose a count, which is better than either waiting. */
export function recordFailure(checkout: Checkout, message: string): Failure {
  const failures = recentFailures(checkout);
  const count = (failures.find((earlier) => earlier.message === message)?.count ?? 0) + 1;
  const failure = { message, count, time: new Date().toISOString() };
  const kept = [...failures.filter((earlier) => earlier.message !== message), failure].slice(-MOST_KEPT);
  replaceFile(pathOf(checkout), JSON.stringify(kept, null, 2));
  return failure;
}

export function clearFailures(checkout: Checkout): void {
  rmSync(pathOf(checkout), { force: true });
}

function pathOf(checkout: Checkout): string {
  return join(checkout.stateDir, "failures.json");
}
