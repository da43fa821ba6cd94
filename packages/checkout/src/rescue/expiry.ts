import { readdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { fileKey, type View } from "@abreast/coord";
import { type Copies, type Copy, remove } from "./copies.ts";

const MOST_AGE_MS = 14 * 24 * 60 * 60 * 1000;
const MOST_BYTES = 512 * 1024 * 1024;

/** Drops the copies that are too old, then the oldest of those that do not fit. Held files' latest copies go last. */
export function expireCopies(copies: Copies, view: View, now: number): void {
  const isCurrent = (copy: Copy): boolean => view.claims[fileKey(copy.file)]?.state.digest === copy.digest;
  let bytes = 0;
  for (const copy of copies.all().sort((a, b) => Number(isCurrent(b)) - Number(isCurrent(a)))) {
    bytes += copy.size;
    if (bytes <= MOST_BYTES && (isCurrent(copy) || now - copy.time <= MOST_AGE_MS)) continue;
    remove(copy);
    if (readdirSync(dirname(copy.location)).length === 0) rmdirSync(dirname(copy.location));
  }
}
