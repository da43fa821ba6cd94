import { diff, type Hunk, hunksBetween, inOrder, match, matchIn, type Pair, splitAt } from "./diff.ts";
import { attributeOf, unwrap } from "./encoding.ts";
import { isTelling, resembles, withoutStyle } from "./likeness.ts";
import { listKeyOf } from "./lists.ts";

const MOST_LINES_SEARCHED = 20;

/** A list or an attribute is replaced by its own next version, whatever changes around it. */
export function splitAtCounterparts(hunk: Hunk, old: readonly string[], next: readonly string[]): Hunk[] {
  if (hunk.from === hunk.to || hunk.start === hunk.end) return [hunk];
  const keyOf = (text: string, side: string): string => attributeOf(text) ?? listKeyOf(text) ?? side;
  return splitAt(hunk, matchIn(hunk, old, next, keyOf));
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
  const hunks = diff(old, next);
  const removed = new Set(hunks.flatMap(({ from, to }) => old.slice(from, to)));
  return new Set(hunks.flatMap(({ start, end }) => next.slice(start, end)).filter(isTelling)).intersection(removed);
}
