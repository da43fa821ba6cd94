import { diffArrays } from "diff/lib/diff/array.js";

/** The old lines `from` up to `to` become the new lines `start` up to `end`. */
export interface Hunk {
  from: number;
  to: number;
  start: number;
  end: number;
}

/** An old line and the new line that it is. */
export type Pair = [number, number];

/** A diff costs the square of this. */
const MOST_EDITS = 400;

/** The common lines, in order. */
export function match(old: readonly string[], next: readonly string[]): Pair[] {
  const shortest = Math.min(old.length, next.length);
  const pairs: Pair[] = [];
  let first = 0;
  let last = 0;
  for (; first < shortest && old[first] === next[first]; first++) pairs.push([first, first]);
  while (first + last < shortest && old[old.length - 1 - last] === next[next.length - 1 - last]) last++;
  if (first + last < shortest) {
    const middle = matchShared(old.slice(first, old.length - last), next.slice(first, next.length - last));
    for (const [from, start] of middle) pairs.push([first + from, first + start]);
  }
  for (; last > 0; last--) pairs.push([old.length - last, next.length - last]);
  return pairs;
}

/** What lies between the pairs. */
export function hunksBetween(pairs: readonly Pair[], bounds: Hunk): Hunk[] {
  const hunks: Hunk[] = [];
  let { from, start } = bounds;
  for (let at = 0; at <= pairs.length; at++) {
    const to = pairs[at]?.[0] ?? bounds.to;
    const end = pairs[at]?.[1] ?? bounds.end;
    if (to > from || end > start) hunks.push({ from, to, start, end });
    from = to + 1;
    start = end + 1;
  }
  return hunks;
}

export function diff(old: readonly string[], next: readonly string[]): Hunk[] {
  return hunksBetween(match(old, next), { from: 0, to: old.length, start: 0, end: next.length });
}

/** The common lines within a hunk. */
export function matchIn(
  { from, to, start, end }: Hunk,
  old: readonly string[],
  next: readonly string[],
  keyOf: (text: string, side: "old" | "next") => string = (text) => text,
): Pair[] {
  const oldKeys = old.slice(from, to).map((text) => keyOf(text, "old"));
  const nextKeys = next.slice(start, end).map((text) => keyOf(text, "next"));
  return match(oldKeys, nextKeys).map(([one, other]) => [from + one, start + other]);
}

/** Makes each pair a hunk of its own. */
export function splitAt(hunk: Hunk, pairs: readonly Pair[]): Hunk[] {
  const singles = pairs.map(([from, start]) => ({ from, to: from + 1, start, end: start + 1 }));
  return inOrder([...hunksBetween(pairs, hunk), ...singles]);
}

/** The parts of `bounds` that lie before, between and after these hunks. */
export function gapsBetween(hunks: readonly Hunk[], bounds: Hunk): Hunk[] {
  return [...hunks, undefined].map((hunk, at) => ({
    from: hunks[at - 1]?.to ?? bounds.from,
    to: hunk?.from ?? bounds.to,
    start: hunks[at - 1]?.end ?? bounds.start,
    end: hunk?.start ?? bounds.end,
  }));
}

export function inOrder(hunks: Hunk[]): Hunk[] {
  return hunks.sort((one, other) => one.from - other.from || one.start - other.start);
}

/** Lines that one side lacks cannot match, and are left out so that they do not count against the bound. */
function matchShared(old: string[], next: string[]): Pair[] {
  const sharedIn = (lines: string[], others: Set<string>) => lines.flatMap((line, at) => (others.has(line) ? at : []));
  const oldAt = sharedIn(old, new Set(next));
  const nextAt = sharedIn(next, new Set(old));
  const pairs = matchBounded(
    oldAt.map((at) => old[at] ?? ""),
    nextAt.map((at) => next[at] ?? ""),
  );
  return pairs.map(([from, start]) => [oldAt[from] ?? 0, nextAt[start] ?? 0]);
}

function matchBounded(old: string[], next: string[]): Pair[] {
  const changes = diffArrays(old, next, { maxEditLength: MOST_EDITS });
  if (!changes) return matchHalves(old, next);
  const pairs: Pair[] = [];
  let from = 0;
  let start = 0;
  for (const { added, removed, count } of changes) {
    if (added) start += count;
    else if (removed) from += count;
    else for (let left = count; left > 0; left--) pairs.push([from++, start++]);
  }
  return pairs;
}

/** Splits both sides at a line that each has once, or else in the middle. */
function matchHalves(old: string[], next: string[]): Pair[] {
  const middle = old.slice(old.length >> 2, old.length - (old.length >> 2));
  const [inOld, inNext] = [old, next].map((lines) => Map.groupBy(lines, (line) => line));
  const unique = middle.filter((line) => inOld?.get(line)?.length === 1 && inNext?.get(line)?.length === 1);
  const anchor = unique[unique.length >> 1];
  const from = anchor === undefined ? old.length >> 1 : old.indexOf(anchor);
  const start = anchor === undefined ? next.length >> 1 : next.indexOf(anchor);
  return [
    ...matchIn({ from: 0, to: from, start: 0, end: start }, old, next),
    ...matchIn({ from, to: old.length, start, end: next.length }, old, next),
  ];
}
