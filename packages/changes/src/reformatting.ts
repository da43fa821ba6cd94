/**
 * Finds the parts of an edit that only reformat, by following its tokens. Each part is the fewest old and new lines that
 * have the same tokens, so every line can keep its author:
 *
 *     send(a, b)    by: A           send(      by: A
 *     log( 1 )      by: B             a, b,    by: A
 *                                   );         by: A
 *                                   log(1);    by: B
 */

import { slide } from "./ambiguity.ts";
import { diff, gapsBetween, type Hunk, hunksBetween, inOrder, matchIn } from "./diff.ts";
import { attributeOf, encode, isWhole, splitLines, unwrap, type Version } from "./encoding.ts";
import { withoutStyle } from "./likeness.ts";
import { changedItems, listKeyOf } from "./lists.ts";
import { essenceOf, tokensOf } from "./tokens.ts";

/** Whether the two differ, but only in whitespace, line ends, quotes, commas, semicolons and parentheses outside strings. */
export function isReformatting(path: string, before: Version | undefined, after: Version | undefined): boolean {
  if (!before || !after || before.text === after.text || lettersOf(before.text) !== lettersOf(after.text)) return false;
  const encoded = [encode(path, before), encode(path, after)];
  const [old = [], next = []] = encoded.map((text) => tokensOf(path, splitLines(text)).flat());
  return !encoded.some(isWhole) && old.join("\n") === next.join("\n");
}

interface Texts {
  path: string;
  /** The encoded text above both sides, which tells whether they start in a string or a comment. */
  head: string;
  old: readonly string[];
  next: readonly string[];
  /** A known formatter has made the edit. */
  isFormatter: boolean;
}

/** The lines of one side, and their tokens. */
interface Side {
  texts: readonly string[];
  tokens: string[][];
}

/** Hunks with no more than this many lines between them may be one piece of code, which a line diff has cut up. */
const MOST_LINES_BETWEEN = 3;
const IMPORT = /^\s*(?:import|export|from|use|using|#include)\b/;

/** The hunks that only reformat. Unless the whole edit does, they are sought only near old lines that matter. */
export function reformattedHunks(texts: Texts, matters: (line: number) => boolean): Hunk[] {
  const { path, old, next, isFormatter } = texts;
  const everything = { from: 0, to: old.length, start: 0, end: next.length };
  const isLikely = isFormatter || lettersOf(old.join("")) === lettersOf(next.join(""));
  const mayRestate = ({ from, to, start, end }: Hunk): boolean => {
    const [letters, lines] = [lettersOf(next.slice(start, end).join("")), new Set(next.slice(start, end))];
    return old
      .slice(from, to)
      .some((text, at) => matters(from + at) && !lines.has(text) && letters.includes(lettersOf(text)));
  };
  const areas = isLikely ? [everything] : areasOf(diff(old, next)).filter(mayRestate);
  if (areas.length === 0) return [];

  const head = splitLines(texts.head);
  const [before, after] = [old, next].map((lines) => ({
    texts: lines,
    tokens: tokensOf(path, [...head, ...lines]).slice(head.length),
  })) as [Side, Side];
  const isSame = ({ from, to, start, end }: Hunk): boolean => {
    const [one, other] = [before.tokens.slice(from, to).flat(), after.tokens.slice(start, end).flat()];
    if (one.join("\n") === other.join("\n")) return true;
    const isSorted = to - from === 1 && end - start === 1 && hasSameItems(old[from] ?? "", next[start] ?? "");
    return isFormatter && (isSorted || essenceOf(one) === essenceOf(other));
  };
  const differs = ({ from, to, start, end }: Hunk) => old.slice(from, to).join("") !== next.slice(start, end).join("");

  const hunksIn = (area: Hunk) =>
    joinUnequal(joinOpen(alignByTokens(area, before, after, isFormatter), before, after, isSame), isSame).filter(
      differs,
    );

  const hunks = areas.flatMap(hunksIn);
  const same = hunks.filter(isSame);
  const restated = same.filter(isReplacement);
  // A blank line that comes or goes is part of a real change, unless the edit is mostly reformatting.
  if (isFormatter || (isLikely && same.length === hunks.length)) return same;
  if (restated.length <= hunks.length - same.length) return restated;
  return isLikely ? same : hunksIn(everything).filter(isSame);
}

function isReplacement({ from, to, start, end }: Hunk): boolean {
  return from < to && start < end;
}

/** Texts with other letters cannot have the same tokens, and that is quick to see. */
function lettersOf(text: string): string {
  return text.replace(/\0:end [^\n]*|\0[nc]|[^\w\x80-\xff]/g, "");
}

function hasSameItems(old: string, next: string): boolean {
  return listKeyOf(old) !== undefined && listKeyOf(old) === listKeyOf(next) && changedItems(old, next).length === 0;
}

function areasOf(hunks: readonly Hunk[]): Hunk[] {
  const areas: Hunk[] = [];
  for (const hunk of hunks) {
    const last = areas.at(-1);
    if (last && hunk.from - last.to <= MOST_LINES_BETWEEN) Object.assign(last, { to: hunk.to, end: hunk.end });
    else areas.push({ ...hunk });
  }
  return areas.filter(isReplacement);
}

/** Cuts an area into hunks, such that no token that both sides have crosses from one hunk to another. */
function alignByTokens(area: Hunk, before: Side, after: Side, isFormatter: boolean): Hunk[] {
  const sorted = isFormatter ? sortedImports(before.texts, after.texts) : new Set<string>();
  const streamOf = ({ texts, tokens }: Side, first: number, last: number) =>
    tokens.slice(first, last).flatMap((own, at) => {
      const isSorted = sorted.size > 0 && sorted.has(withoutStyle(texts[first + at] ?? ""));
      return isSorted ? [] : own.map((token) => ({ token, line: first + at }));
    });
  const [old, next] = [streamOf(before, area.from, area.to), streamOf(after, area.start, area.end)];
  const [oldKeys, nextKeys] = [old.map(({ token }) => token), next.map(({ token }) => token)];
  // When one of two imports goes, the `import` that goes with it is its own.
  const costOf = ({ from, to, start, end }: Hunk): number => {
    const [stream, first, last] = from < to ? [old, from, to] : [next, start, end];
    return [first, last].filter((at) => stream[at]?.line === stream[at - 1]?.line).length * 0.7;
  };
  const changes = slide(diff(oldKeys, nextKeys), oldKeys, nextKeys, costOf);

  const groups: Hunk[] = [];
  let [one, other] = [0, 0];
  for (const change of [...changes, { from: old.length, to: 0, end: 0 }]) {
    for (; one < change.from; one++, other++) {
      const [from = 0, start = 0] = [old[one]?.line, next[other]?.line];
      const last = groups.at(-1);
      if (last && (from < last.to || start < last.end)) Object.assign(last, { to: from + 1, end: start + 1 });
      else groups.push({ from, to: from + 1, start, end: start + 1 });
    }
    [one, other] = [change.to, change.end];
  }
  takeInParentheses(groups, area, before, after);
  const between = gapsBetween(groups, area).flatMap((gap) =>
    hunksBetween(matchIn(gap, before.texts, after.texts), gap),
  );
  return inOrder([...groups, ...between]);
}

/** A line such as `);` has no tokens. It goes with the lines above it, where the other side has closed what they open. */
function takeInParentheses(groups: Hunk[], area: Hunk, before: Side, after: Side): void {
  const isBare = ({ texts, tokens }: Side, at: number): boolean =>
    tokens[at]?.length === 0 && unwrap(texts[at] ?? "").trim() !== "";
  /** How many more parentheses the new side has open than the old. */
  let excess = 0;
  let done = { to: area.from, end: area.start };
  groups.forEach((group, at) => {
    const { from: most = area.to, start: limit = area.end } = groups[at + 1] ?? {};
    excess += balanceOf(after, done.end, group.end) - balanceOf(before, done.to, group.to);
    const bare = (side: Side, first: number, last: number): number => {
      let count = 0;
      while (first + count < last && isBare(side, first + count)) count++;
      return count;
    };
    let surplus = bare(after, group.end, limit) - bare(before, group.to, most);
    if (attributeOf(before.texts[group.to - 1] ?? "")) surplus = 0;
    for (; surplus > 0 && (excess > 0 || balanceOf(after, group.end, group.end + 1) === 0); surplus--) {
      excess += balanceOf(after, group.end, ++group.end);
    }
    for (; surplus < 0 && (excess < 0 || balanceOf(before, group.to, group.to + 1) === 0); surplus++) {
      excess -= balanceOf(before, group.to, ++group.to);
    }
    done = { to: group.to, end: group.end };
  });
}

/** How many more parentheses these lines open than they close. */
function balanceOf({ texts }: Side, first: number, last: number): number {
  const text = texts.slice(first, last).join("");
  return text.split("(").length - text.split(")").length;
}

/** If `f(a)` becomes `f(`, `a,`, `b,`, `)`, the first two lines have its tokens, but are only part of a changed call. */
function joinOpen(hunks: readonly Hunk[], before: Side, after: Side, isSame: (hunk: Hunk) => boolean): Hunk[] {
  const result: Hunk[] = [];
  for (const hunk of hunks) {
    const last = result.at(-1);
    const isAdjacent = last?.to === hunk.from && last.end === hunk.start && !isReplacement(hunk);
    const isOpen = isAdjacent && balanceOf(after, last.start, last.end) !== balanceOf(before, last.from, last.to);
    if (isOpen && !isSame(hunk)) result.splice(-1, 1, { ...last, to: hunk.to, end: hunk.end });
    else result.push(hunk);
  }
  return result;
}

/** Neighbours that each differ may be the same together, as when two strings on two lines become one. */
function joinUnequal(hunks: readonly Hunk[], isSame: (hunk: Hunk) => boolean): Hunk[] {
  const result: Hunk[] = [];
  let unequal = 0;
  for (const hunk of hunks) {
    const last = result.at(-1);
    unequal = isSame(hunk) ? 0 : last?.to === hunk.from && last.end === hunk.start ? unequal + 1 : 1;
    result.push(hunk);
    for (let count = 2; count <= Math.min(unequal, MOST_LINES_BETWEEN + 1); count++) {
      const both = { ...(result.at(-count) as Hunk), to: hunk.to, end: hunk.end };
      if (!isSame(both)) continue;
      result.splice(-count, count, both);
      unequal = 0;
    }
  }
  return result;
}

/** The imports that have changed places. Their tokens would be taken for those of their neighbours. */
function sortedImports(old: readonly string[], next: readonly string[]): Set<string> {
  const [before = [], after = []] = [old, next].map((texts) =>
    texts.filter((text) => IMPORT.test(text) && !attributeOf(text)).map(withoutStyle),
  );
  const hunks = diff(before, after);
  const removed = new Set(hunks.flatMap(({ from, to }) => before.slice(from, to)));
  return new Set(hunks.flatMap(({ start, end }) => after.slice(start, end))).intersection(removed);
}
