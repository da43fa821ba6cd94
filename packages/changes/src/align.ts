/** A diff gives a block of old lines and a block of new ones. This finds which new line is which old one's successor. */

import { gapsBetween, type Hunk, inOrder, matchIn, splitAt } from "./diff.ts";
import { attributeOf, unwrap } from "./encoding.ts";
import { depthOf, isAlike, isTelling, resembles } from "./likeness.ts";
import { listKeyOf } from "./lists.ts";

const MOST_LINES_SEARCHED = 20;

/** A list or an attribute is replaced by its own next version, whatever changes around it. */
export function splitAtCounterparts(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  if (hunk.from === hunk.to || hunk.start === hunk.end) return [hunk];
  const keyOf = (text: string, side: string): string => attributeOf(text) ?? listKeyOf(text) ?? side;
  return splitAt(hunk, matchIn(hunk, old, next, keyOf));
}

/** Makes a hunk of each line if each has a successor much like it, as after a rename. */
export function splitByLine(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  const singles = byPosition(hunk);
  if (isEven(hunk) && singles.every(({ from, start }) => isAlike(old[from] ?? "", next[start] ?? ""))) return singles;
  const pairs = correctionsIn(hunk, old, next, 0);
  return pairs.length === hunk.to - hunk.from ? withGaps(pairs, hunk) : [hunk];
}

/** Each old line that a new one resembles, with that line or, if it has been wrapped too, with all its pieces. */
export function correctionsIn(
  hunk: Hunk,
  old: readonly string[],
  next: readonly string[],
  mostMissed = Number.POSITIVE_INFINITY,
): Hunk[] {
  const pairs: Hunk[] = [];
  let least = hunk.start;
  for (let from = hunk.from; from < hunk.to && from - hunk.from - pairs.length <= mostMissed; from++) {
    const text = old[from] ?? "";
    const firstWord = /\w+/.exec(text)?.[0];
    if (!firstWord && !isTelling(text)) continue;
    for (let start = least; start < Math.min(hunk.end, least + MOST_LINES_SEARCHED); start++) {
      const mayBeWrapped = firstWord !== undefined && next[start]?.includes(firstWord);
      const ends = new Set([
        mayBeWrapped ? endOfPieces(text, old[from + 1], next, start, hunk.end) : start + 1,
        start + 1,
      ]);
      const end = ends.values().find((one) => resembles(text, next.slice(start, one).join("")));
      if (end === undefined) continue;
      pairs.push({ from, to: from + 1, start, end });
      least = end;
      break;
    }
  }
  return pairs;
}

/** Pairs each corrected line with what it was. Lines that resemble none are paired by place, if their numbers agree. */
export function splitAtCorrections(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  const parts = isEven(hunk) ? [hunk] : withGaps(correctionsIn(hunk, old, next), hunk);
  return parts.flatMap((part) => (isEven(part) ? byPosition(part) : part));
}

const OPEN_ENDED = /(?:[-+*/%&|?:=,.\\]|=>|\b(?:and|or))\s*$/;
const CONTINUING = /^\s*(?:[.?:]|&&|\|\|)/;

/** Where the new lines end that together are as complete as the old line was. */
function endOfPieces(old: string, following = "", next: readonly string[], start: number, most: number): number {
  let depth = 0;
  for (let at = start; at < Math.min(most, start + MOST_LINES_SEARCHED); at++) {
    const text = unwrap(next[at] ?? "");
    depth += depthOf(text);
    const endsOpen = OPEN_ENDED.test(text) && !OPEN_ENDED.test(old) && !/:\s*$/.test(text);
    const isContinued = at + 1 < most && CONTINUING.test(next[at + 1] ?? "") && !CONTINUING.test(following);
    if (depth <= depthOf(old) && !endsOpen && !isContinued) return at + 1;
  }
  return start + 1;
}

function isEven({ from, to, start, end }: Hunk): boolean {
  return to - from === end - start;
}

function byPosition({ from, to, start }: Hunk): Hunk[] {
  return Array.from({ length: to - from }, (_, at) => ({
    from: from + at,
    to: from + at + 1,
    start: start + at,
    end: start + at + 1,
  }));
}

function withGaps(parts: Hunk[], hunk: Hunk): Hunk[] {
  return inOrder([
    ...parts,
    ...gapsBetween(parts, hunk).filter(({ from, to, start, end }) => from < to || start < end),
  ]);
}
