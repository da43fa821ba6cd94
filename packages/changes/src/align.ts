import { allOf, type Hunk, hunksBetween, inOrder, match, matchIn, type Pair, splitAt } from "./diff.ts";
import { attributeOf, unwrap } from "./encoding.ts";
import { isTelling, resembles, withoutStyle } from "./likeness.ts";
import { listKeyOf } from "./lists.ts";

/** Where a diff could be drawn in several ways, the cheapest is taken. */
export interface Costs {
  ofRemoving(line: number): number;
  ofAdding(line: number): number;
  /** Of a change that borders on the gap before this old line. */
  ofTouching(gap: number): number;
}

const MOST_LINES_SEARCHED = 20;

export function align(old: readonly string[], next: readonly string[], costs?: Costs): Hunk[] {
  const hunks = hunksBetween(match(old, next), allOf(old, next));
  return (costs ? slide(hunks, old, next, costs) : hunks).flatMap((hunk) => splitAtCounterparts(hunk, old, next));
}

/** A list or an attribute is replaced by its own next version, whatever changes around it. */
function splitAtCounterparts(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  if (hunk.from === hunk.to || hunk.start === hunk.end) return [hunk];
  const keyOf = (text: string, side: string): string => attributeOf(text) ?? listKeyOf(text) ?? side;
  return splitAt(hunk, matchIn(hunk, old, next, keyOf));
}

/** An insertion or a deletion can move over lines that are like its own. It joins a neighbour if it can reach one. */
function slide(hunks: Hunk[], old: readonly string[], next: readonly string[], costs: Costs): Hunk[] {
  const placed: Hunk[] = [];
  for (let at = 0; at < hunks.length; at++) {
    const hunk = hunks[at] as Hunk;
    const [previous, following] = [placed.at(-1), hunks[at + 1]];
    const places = placesOf(hunk, old, next, previous?.to ?? 0, following?.from ?? old.length);
    const [highest = hunk, lowest = hunk] = [places[0], places.at(-1)];
    const best = cheapest(places, costs);
    const isFree = (place: Hunk): boolean => costOf(place, costs) < costOf(best, costs) + 2;
    if (previous?.to === highest.from && isFree(highest)) {
      placed.pop();
      hunks[at--] = { ...previous, to: highest.to, end: highest.end };
    } else if (following?.from === lowest.to && isFree(lowest)) {
      hunks[at + 1] = { ...following, from: lowest.from, start: lowest.start };
    } else placed.push(best);
  }
  return placed;
}

function placesOf(hunk: Hunk, old: readonly string[], next: readonly string[], least: number, most: number): Hunk[] {
  const { from, to, start, end } = hunk;
  if (from < to && start < end) return [hunk];
  const [lines, first, last] = from < to ? [old, from, to] : [next, start, end];
  let by = 0;
  while (from + by > least && lines[first + by - 1] === lines[last + by - 1]) by--;
  const places: Hunk[] = [];
  do places.push({ from: from + by, to: to + by, start: start + by, end: end + by });
  while (to + by < most && lines[first + by] === lines[last + by++]);
  return places;
}

function cheapest(places: readonly Hunk[], costs: Costs): Hunk {
  const priced = places.slice(-MOST_LINES_SEARCHED * 10).map((place) => ({ place, cost: costOf(place, costs) }));
  return priced.reduce((best, other) => (other.cost <= best.cost ? other : best)).place;
}

function costOf({ from, to, start, end }: Hunk, costs: Costs): number {
  let cost = Math.max(costs.ofTouching(from), costs.ofTouching(to));
  for (let line = from; line < to; line++) cost += costs.ofRemoving(line);
  for (let line = start; line < end; line++) cost += costs.ofAdding(line);
  return cost;
}

/** Pairs each corrected line with what it was. */
export function splitAtCorrections(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  const pairs: Pair[] = [];
  let { start } = hunk;
  for (let from = hunk.from; from < hunk.to; from++) {
    const candidates = next.slice(start, Math.min(hunk.end, start + MOST_LINES_SEARCHED));
    const found = candidates.findIndex((text) => resembles(old[from] ?? "", text));
    if (found < 0) continue;
    pairs.push([from, start + found]);
    start += found + 1;
  }
  const isEven = ({ from, to, start, end }: Hunk): boolean => to - from === end - start;
  const byPosition = (part: Hunk): Pair[] =>
    Array.from({ length: part.to - part.from }, (_, at) => [part.from + at, part.start + at]);
  const parts = isEven(hunk) ? [hunk] : splitAt(hunk, pairs);
  return parts.flatMap((part) => (isEven(part) ? splitAt(part, byPosition(part)) : part));
}

/** Follows the words through a reformatting: each hunk is the fewest old and new lines that hold the same ones. */
export function alignByWords(old: readonly string[], next: readonly string[]): Hunk[] {
  const [oldKeys, nextKeys] = [old.map(withoutStyle), next.map(withoutStyle)];
  const moved = movedAmong(oldKeys, nextKeys);
  const tokensOf = (lines: readonly string[], keys: readonly string[]) =>
    lines.flatMap((text, line) => {
      const tokens = attributeOf(text) ? [attributeOf(text) ?? ""] : unwrap(text).match(/\w+|[^\s\w'"`,;]/g);
      return moved.has(keys[line] ?? "") ? [] : (tokens ?? []).map((token) => ({ token, line }));
    });
  const [before, after] = [tokensOf(old, oldKeys), tokensOf(next, nextKeys)];

  const groups: Hunk[] = [];
  const pairs = match(
    before.map(({ token }) => token),
    after.map(({ token }) => token),
  );
  for (const [one, other] of pairs) {
    const [from = 0, start = 0] = [before[one]?.line, after[other]?.line];
    const last = groups.at(-1);
    if (last && (from < last.to || start < last.end)) Object.assign(last, { to: from + 1, end: start + 1 });
    else groups.push({ from, to: from + 1, start, end: start + 1 });
  }
  const between = [...groups, undefined].flatMap((group, at) => {
    const { to: from = 0, end: start = 0 } = groups[at - 1] ?? {};
    const gap = { from, to: group?.from ?? old.length, start, end: group?.start ?? next.length };
    return hunksBetween(matchIn(gap, old, next), gap);
  });
  const differs = ({ from, to, start, end }: Hunk) => old.slice(from, to).join("") !== next.slice(start, end).join("");
  return inOrder([...groups.filter(differs), ...between]);
}

/** The lines that have changed places, as when imports are sorted. */
function movedAmong(old: readonly string[], next: readonly string[]): Set<string> {
  if (old.join("") === next.join("")) return new Set();
  const hunks = hunksBetween(match(old, next), allOf(old, next));
  const removed = new Set(hunks.flatMap(({ from, to }) => old.slice(from, to)));
  return new Set(hunks.flatMap(({ start, end }) => next.slice(start, end)).filter(isTelling)).intersection(removed);
}
