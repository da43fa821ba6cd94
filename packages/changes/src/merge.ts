import { splitAtCounterparts } from "./align.ts";
import { hasChange, unitsOf } from "./contains.ts";
import { diff, type Hunk, match } from "./diff.ts";
import { attributeOf, encode, isJson, splitLines, type Version } from "./encoding.ts";
import { isTelling, withoutCr } from "./likeness.ts";
import { listKeyOf, memberNameOf, repeatsMember } from "./lists.ts";
import { dependenciesOf, keepOnly, withNeeded } from "./select.ts";
import { replay, stacksOf } from "./stacks.ts";
import {
  type Author,
  authorsIn,
  authorsOf,
  isBase,
  isVisible,
  type Line,
  linesOf,
  mapRegions,
  textOf,
  textsOf,
  type Weave,
  withLines,
} from "./weave.ts";

/** Everyone's changes on a new base. Where there are conflicts, the weave has the authors' side of them. */
export interface Merge {
  weave: Weave;
  /** Those of whose changes the new base has any. */
  committed: Set<Author>;
  conflicts: Set<Author>;
  /** Those who have added lines just where the new base has added others. The weave has both. */
  crowded: Set<Author>;
}

export function merge(weave: Weave, base: Version | undefined): Merge {
  const encoded = encode(weave.path, base, weave.whole);
  const contained = authorsContainedIn(encoded, weave);
  const result: Merge = { weave, committed: new Set(contained), conflicts: new Set(), crowded: new Set() };
  const lines = mapRegions(linesOf(weave.runs), (region) =>
    stacksOf(region).flatMap((stack) => commit(stack, contained)),
  );

  const positions = lines.flatMap((line, at) => (isBase(line) ? at : []));
  const [old, next] = [textsOf(lines.filter(isBase)), splitLines(encoded)];
  const parts: Line[][] = [];
  let done = 0;
  const hunks = diff(old.map(withoutCr), next.map(withoutCr));
  for (const hunk of hunks.flatMap((found) => splitAtCounterparts(found, old, next))) {
    const span = spanOf(hunk, lines, positions, done);
    const neighbours = [lines[span.first - 1], lines[span.last]];
    const texts = next.slice(hunk.start, hunk.end);
    parts.push(lines.slice(done, span.first), mergeHunk(lines.slice(span.first, span.last), texts, neighbours, result));
    done = span.last;
  }
  const merged = [...parts.flat(), ...lines.slice(done)];
  // Lines that differ in their ends alone have been taken for the same.
  for (const [at, line] of merged.filter(isBase).entries()) line.text = next[at] ?? "";

  const visible = textsOf(merged.filter(isVisible)).map(attributeOf);
  const isMalformed =
    visible.length > 0 && (!visible.includes("file") || (visible.includes("whole") && visible.includes(undefined)));
  if (isMalformed) for (const author of authorsIn(merged)) result.conflicts.add(author);
  return { ...result, weave: withLines(weave, merged) };
}

/** Most commits take all of some authors' changes. Finding those first leaves a diff nothing to mistake. */
function authorsContainedIn(encoded: string, weave: Weave): Author[] {
  const all = authorsOf(weave);
  const textWith = (authors: Author[]): string => textOf(keepOnly(weave, authors).runs.filter(isVisible));
  if (all.length === 0 || textWith([]) === encoded) return [];
  const dependencies = dependenciesOf(weave);
  const groups = [all, ...all.map((author) => withNeeded(dependencies, [author]))];
  const exact = groups.find((group) => textWith(group) === encoded);
  if (exact) return exact;
  const target = unitsOf(encoded);
  let found: Author[] = [];
  for (const group of groups) {
    const more = [...new Set([...found, ...group])];
    if (more.length === found.length) continue;
    const [before, after] = [unitsOf(textWith(found)), unitsOf(textWith(more))];
    if (before.join("") !== after.join("") && hasChange([target, before, after])) found = more;
  }
  return found;
}

/** Makes these authors' changes part of the base. */
function commit(stack: Line[], authors: readonly Author[]): Line[] {
  const isCommitted = (author: Author | undefined): boolean => author !== undefined && authors.includes(author);
  const top = stack.at(-1) as Line;
  if (isCommitted(top.gone)) return [];
  if (!stack.some(({ by }) => isCommitted(by))) return stack;
  if (stack.length === 1) return [{ text: top.text, gone: top.gone }];
  const { text = top.text } = replay(stack, ({ by }) => isCommitted(by), stack.find(isBase)).at(-1) ?? {};
  const rest = replay(stack, ({ by }) => !isCommitted(by), { text });
  // The items are the same, and the file's own order of them stands.
  if (rest.length > 1) (rest.at(-1) as Line).text = top.text;
  return rest;
}

/** The hunk's lines of the base, with the added lines among and around them. */
function spanOf({ from, to }: Hunk, lines: Line[], positions: number[], done: number): { first: number; last: number } {
  let first = Math.max(done, (positions[from - 1] ?? -1) + 1);
  const last = positions[to] ?? lines.length;
  // The replacement of the line above is no part of it.
  const remover = lines[first - 1]?.gone;
  if (from < to) while (remover && first < last && lines[first]?.by === remover) first++;
  return { first, last };
}

function mergeHunk(span: Line[], texts: string[], [above, below]: (Line | undefined)[], result: Merge): Line[] {
  const restacked = mergeStack(span, texts, result);
  if (restacked) return restacked;

  const added = span.filter((line) => !isBase(line));
  const found = match(textsOf(added).map(withoutCr), texts.map(withoutCr));
  const isSame = found.length === texts.length || found.some(([, at]) => isTelling(texts[at] ?? ""));
  const twins = new Map(isSame ? found.map(([one, at]) => [added[one] as Line, at]) : []);
  const others = added.filter((line) => !twins.has(line));
  const hasNew = twins.size < texts.length;

  const old = span.filter(isBase);
  const removers = authorsIn(old);
  const inner = span.slice(span.findIndex(isBase) + 1, Math.max(span.findLastIndex(isBase), 0));
  const isInRemoval = old.length === 0 && hasNew && above?.gone !== undefined && above.gone === below?.gone;
  const conflicts = [
    ...removers.filter((author) => hasNew || (texts.length === 0 && others.some(({ by }) => by === author))),
    ...(hasNew || texts.length === 0 ? authorsIn(inner.filter((line) => !isBase(line) && !twins.has(line))) : []),
    ...(isInRemoval && above?.gone ? [above.gone] : []),
  ];
  for (const author of conflicts) result.conflicts.add(author);
  for (const author of removers) if (!conflicts.includes(author)) result.committed.add(author);
  if (old.length === 0 && hasNew && !areOtherMembers(result.weave.path, textsOf(others), texts)) {
    for (const author of authorsIn(others)) result.crowded.add(author);
  }

  const gone = old.every(({ gone }) => gone) ? (old[0]?.gone ?? (isInRemoval ? above?.gone : undefined)) : undefined;
  const merged: Line[] = [];
  let done = 0;
  const addUpTo = (end: number): void => {
    for (; done < end; done++) merged.push({ text: texts[done] ?? "", gone });
  };
  const upcoming = [...twins.values(), texts.length];
  let passed = 0;
  for (const line of span) {
    if (isBase(line) || twins.has(line)) addUpTo(upcoming[passed] ?? 0);
    if (twins.has(line)) {
      result.committed.add(line.by as Author);
      merged.push({ text: texts[done++] ?? "", gone: line.gone });
      passed++;
    } else if (!isBase(line)) merged.push(line);
  }
  addUpTo(texts.length);
  return merged;
}

/** A list that the new base has changed too takes the authors' items. */
function mergeStack(span: Line[], [text, ...more]: string[], result: Merge): Line[] | undefined {
  const key = text !== undefined && more.length === 0 ? listKeyOf(text) : undefined;
  if (text === undefined || key === undefined || span.filter(isBase).length !== 1) return undefined;
  const stacks = stacksOf(span);
  const stack = stacks.find(([bottom, next]) => bottom && next && isBase(bottom) && listKeyOf(bottom.text) === key);
  if (!stack) return undefined;
  const merged = replay(stack, () => true, { text });
  for (const author of authorsIn(stack)) {
    if (!authorsIn(merged).includes(author)) result.committed.add(author);
    else if (repeatsMember(merged.at(-1)?.text ?? "")) result.conflicts.add(author);
  }
  return stacks.flatMap((other) => (other === stack ? merged : other));
}

function areOtherMembers(path: string, ours: readonly string[], theirs: readonly string[]): boolean {
  const names = [...ours, ...theirs].flatMap((text) => memberNameOf(text) ?? []);
  return isJson(path) && names.length > 0 && new Set(names).size === names.length;
}
