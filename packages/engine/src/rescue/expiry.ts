import { readdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import type { View } from "@abreast/coord";
import { type Copies, type Copy, isLostWork, remove } from "./copies.ts";

const MOST_AGE_MS = 14 * 24 * 60 * 60 * 1000;
const MOST_BYTES = 512 * 1024 * 1024;

/** Drops the copies that are too old, then those that do not fit. Lost work goes last, and the largest of it first. */
export function expireCopies(copies: Copies, view: View, now: number): void {
  const isCurrent = (copy: Copy): boolean => view.claims.get(copy.file)?.state.digest === copy.digest;
  const worth = (copy: Copy): number => (isLostWork(copy) ? 2 : Number(isCurrent(copy)));
  let bytes = 0;
  for (const copy of copies.all().sort((a, b) => worth(b) - worth(a) || (worth(a) > 0 ? a.size - b.size : 0))) {
    bytes += copy.size;
    if (bytes <= MOST_BYTES && (isCurrent(copy) || now - copy.time <= MOST_AGE_MS)) continue;
    remove(copy);
    if (readdirSync(dirname(copy.location)).length === 0) rmdirSync(dirname(copy.location));
  }
}
