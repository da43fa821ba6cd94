import { alignByWords, splitAtCorrections, splitAtCounterparts } from "./align.ts";
import { costFor, slide, slideInsertionsClear } from "./ambiguity.ts";
import { diff, type Hunk, hunksBetween, matchIn } from "./diff.ts";
import { diffByPrecedent, type Precedent, precedentsOf } from "./earlier.ts";
import { attributeOf, encode, heightOf, isJson, isWhole, sizeOfContent, splitLines, type Version } from "./encoding.ts";
import { differsInStyleAlone, isTelling } from "./likeness.ts";
import { itemsOf, listKeyOf } from "./lists.ts";
import { withAncestors } from "./members.ts";
import { type Author, currentOf, isSameVersion, isVisible, type Line, textOf, textsOf, type Weave } from "./weave.ts";
import { type Window, wholeWindow, windowOn } from "./window.ts";

export interface Edit {
  weave: Weave;
  next: Version | undefined;
  author: Author;
  /**
   * - `edit`: made with the file in view. It is never reformatting, and what it deletes is kept beneath.
   * - `overwrite`: a script or a blind write.
   * - `correct`: a person's editor. A corrected line stays its author's.
   * - `format`: a known formatter.
   */
  how: "edit" | "overwrite" | "correct" | "format";
  /** Earlier weaves of the file, newest first. What comes back from one of them gets its old author. */
  earlier?: readonly Weave[];
}

/** The lines that one hunk removes and adds. */
export interface Replacement {
  cut: Line[];
  added: Line[];
  /** Whose lines they stay, when they are only corrected or reformatted. */
  owner?: Author;
}

/** An edit that is being recorded. It starts as all the editor's, and later steps find better explanations. */
export interface Draft extends Window {
  edit: Edit;
  replacements: Replacement[];
  /** The added and the removed lines that nothing else has explained yet. */
  fresh: Set<Line>;
  cut: Set<Line>;
  precedents: Precedent[];
  reformatted: boolean;
  ranges: [number, number][];
  rewritten: Set<Author>;
  removed: Set<Author>;
  returned: Set<Author>;
}

/** Undefined when the edit changes nothing. */
export function draftOf(edit: Edit): Draft | undefined {
  const { weave, author, how, earlier = [] } = edit;
  const encoded = encode(weave.path, edit.next, weave.whole);
  const window = (earlier.length > 0 ? wholeWindow : windowOn)(weave.runs, encoded);
  const visible = window.lines.filter(isVisible);
  const [old, next] = [textsOf(visible), splitLines(window.next)];
  const mayBeSame = sizeOfContent(old.join("")) === sizeOfContent(window.next);
  if (mayBeSame && isSameVersion(currentOf(weave), edit.next)) return undefined;
  const added = next.map((text): Line => ({ text, by: author, gone: undefined, within: undefined }));
  const precedents = precedentsOf(earlier, window.lines, added);

  const isText = old.length > 0 && next.length > 0 && !isWhole(encoded);
  const reformatted = isText && (how === "format" || (how !== "edit" && differsInStyleAlone(weave.path, old, next)));
  const hunks = reformatted ? alignByWords(old, next) : hunksOf(edit, window.lines, added, precedents);

  const replacements = hunks.map((hunk): Replacement => {
    const replacement = { cut: visible.slice(hunk.from, hunk.to), added: added.slice(hunk.start, hunk.end) };
    const owner = reformatted
      ? formerOwner(replacement, visible, hunk)
      : how === "correct"
        ? corrected(replacement)
        : undefined;
    const within = enclosingAuthor(weave.path, visible, hunk, replacement);
    for (const line of replacement.cut) line.gone = owner ?? author;
    for (const line of replacement.added) Object.assign(line, { by: owner ?? author, within });
    return { ...replacement, owner };
  });
  // New lines go straight after those that they replace or follow, so hidden lines stay with their replacements.
  const after = Map.groupBy(hunks, ({ to }) => visible[to - 1]);
  const addedAfter = (line?: Line) => after.get(line)?.flatMap(({ start, end }) => added.slice(start, end)) ?? [];
  return {
    ...window,
    lines: [...addedAfter(), ...window.lines.flatMap((line) => (after.has(line) ? [line, ...addedAfter(line)] : line))],
    edit,
    replacements,
    fresh: new Set(replacements.flatMap((replacement) => replacement.added)),
    cut: new Set(replacements.flatMap(({ cut }) => cut)),
    precedents,
    reformatted,
    ranges: rangesOf(hunks, textOf(window.head.filter(isVisible)), next),
    rewritten: new Set(),
    removed: new Set(),
    returned: new Set(),
  };
}

function hunksOf({ weave, author, how }: Edit, lines: Line[], added: Line[], precedents: Precedent[]): Hunk[] {
  const visible = lines.filter(isVisible);
  const [old, next] = [textsOf(visible), textsOf(added)];
  const keysOf = isJson(weave.path) ? withAncestors : undefined;
  const [oldKeys, nextKeys] = [keysOf?.(old) ?? old, keysOf?.(next) ?? next];
  // What is in a renamed object has other ancestors, and is still the same.
  const plain = diff(oldKeys, nextKeys).flatMap((hunk) =>
    keysOf ? hunksBetween(matchIn(hunk, old, next), hunk) : hunk,
  );
  const found = diffByPrecedent(plain, visible, added, precedents);
  const slid = slide(found, oldKeys, nextKeys, costFor(author, lines, added, precedents));
  // In JSON a bracket belongs to its own object, so an insertion cannot be drawn anywhere else.
  if (!keysOf) slideInsertionsClear(lines, slid, author);
  const hunks = slid.flatMap((hunk) => splitAtCounterparts(hunk, old, next));
  return how === "correct" ? hunks.flatMap((hunk) => splitAtCorrections(hunk, old, next)) : hunks;
}

/** Blank lines that a formatter puts around someone's lines go with them. */
function formerOwner({ cut, added }: Replacement, visible: readonly Line[], { from }: Hunk): Author | undefined {
  if (cut.length > 0) return added.length > 0 ? cut.findLast(({ by }) => by)?.by : undefined;
  return textsOf(added).some(isTelling) ? undefined : (visible[from]?.by ?? visible[from - 1]?.by);
}

function corrected({ cut: [old, ...moreOld], added: [next, ...moreNext] }: Replacement): Author | undefined {
  if (!old || !next || moreOld.length + moreNext.length > 0 || attributeOf(old.text)) return undefined;
  const items = itemsOf(next.text);
  const addsItems = listKeyOf(old.text) !== undefined && itemsOf(old.text).every((item) => items.includes(item));
  return addsItems ? undefined : old.by;
}

function enclosingAuthor(
  path: string,
  visible: Line[],
  { from }: Hunk,
  { cut, added }: Replacement,
): Author | undefined {
  // What a line of JSON needs is told by the brackets around it.
  if (isJson(path)) return undefined;
  if (cut.length > 0) return cut.find(({ within }) => within)?.within;
  const [above, below] = [visible[from - 1], visible[from]];
  const isInside = above?.by !== undefined && above.by === below?.by && above.by !== added[0]?.by;
  return isInside ? above.by : (above?.within ?? below?.within);
}

/** A deletion counts as touching the line that now stands in its place. */
function rangesOf(hunks: readonly Hunk[], head: string, next: readonly string[]): [number, number][] {
  const ranges: [number, number][] = [];
  let line = heightOf(head, next[0]);
  let done = 0;
  for (const { start, end } of hunks) {
    line += heightOf(next.slice(done, start).join(""), next[start]);
    done = start;
    const height = heightOf(next.slice(start, end).join(""), next[end]);
    if (height === 0 && (start < end || next.length === 0)) continue;
    const first = start < next.length ? line + 1 : Math.max(line, 1);
    const last = ranges.at(-1);
    if (last && first <= last[1] + 1) last[1] = Math.max(first, line + height);
    else ranges.push([first, Math.max(first, line + height)]);
  }
  return ranges;
}
