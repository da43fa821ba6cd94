import type { Transaction } from "./transaction.ts";
import type { Call, FileRef, View } from "./view.ts";

/** A permission dialog can stay open, and some clients never close a call that failed. */
const EXCLUSIVE_MS = 30_000;

/** A call can name thousands of files, and is then asked about each of them. */
const pathsOf = new WeakMap<Call, Set<string>>();

export function writes(call: Call, file: FileRef): boolean {
  if (call.worktree !== file.worktree) return false;
  const paths = pathsOf.get(call) ?? new Set(call.paths);
  pathsOf.set(call, paths);
  return paths.has(file.path);
}

export function hasLapsed(call: Call, now: number): boolean {
  return Math.abs(now - call.startedAt) > EXCLUSIVE_MS;
}

/** The sessions that have the file to themselves, because a call of theirs is writing it. */
export function writersOf(view: View, file: FileRef, now: number): string[] {
  return Object.values(view.sessions).flatMap(({ id, calls }) =>
    calls.some((call) => writes(call, file) && !hasLapsed(call, now)) ? id : [],
  );
}

/** An edit makes a session that had declared itself done active again. */
export function reactivate(tx: Transaction, id: string): void {
  if (tx.view.sessions[id]?.lifecycle === "done") tx.emit(id, { type: "lifecycle.set", lifecycle: "active" });
}
