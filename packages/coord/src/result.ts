import type { Conflict } from "./claims/standing.ts";
import type { FileRef } from "./view.ts";

export type Rejection =
  | { why: "held"; conflicts: Conflict[] }
  | { why: "not_stale"; conflicts: Conflict[] }
  | { why: "not_yours"; conflicts: Conflict[] }
  | { why: "inbox_full"; label: string }
  | { why: "ended"; label: string };

/** A rejected request has changed nothing. `files` are those that an accepted one claimed or released. */
export type Result = { rejection: Rejection } | { rejection?: undefined; files: FileRef[]; takenFrom: Conflict[] };

export function accepted(files: FileRef[]): Result {
  return { files, takenFrom: [] };
}
