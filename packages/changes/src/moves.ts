import type { Draft, Edit } from "./draft.ts";
import { attributeOf, encode, splitLines } from "./encoding.ts";
import { isTelling, withoutCr, withoutStyle } from "./likeness.ts";
import { listKeyOf } from "./lists.ts";
import { stackEndingAt } from "./stacks.ts";
import { authorsOf, baseOf, currentOf, isBase, type Line, linesOf, type Weave, withLines } from "./weave.ts";

interface Source {
  draft: Draft;
  block: Line[];
  at: number;
}

const MOST_CANDIDATES = 20;

/** For each edit that creates a file out of one that another edit deletes, that other edit. */
export function renamesAmong(edits: readonly Edit[]): Map<Edit, Edit> {
  const renames = new Map<Edit, Edit>();
  const deletions = edits.filter(({ weave, next }) => !next && authorsOf(weave).length > 0);
  if (deletions.length === 0) return renames;
  const contentOf = (text: string): Set<string> =>
    new Set(splitLines(text).filter((line) => (attributeOf(line) ?? "whole") === "whole" && isTelling(line)));
  const creations = new Map(
    edits
      .filter(({ weave, next }) => next && !currentOf(weave) && !baseOf(weave))
      .map((edit) => [edit, contentOf(encode(edit.weave.path, edit.next))]),
  );
  for (const deletion of deletions) {
    const old = contentOf(encode(deletion.weave.path, currentOf(deletion.weave)));
    const scores = [...creations].map(([edit, next]) => ({
      edit,
      score: old.intersection(next).size / Math.max(old.size, next.size, 1),
    }));
    const [best] = scores.sort((one, other) => other.score - one.score);
    if (!best || best.score < 0.5) continue;
    renames.set(best.edit, deletion);
    creations.delete(best.edit);
  }
  return renames;
}

/** The old file's weave at the new path, where the file itself and all lines of the old base are the renamer's. */
export function renamedWeave({ weave, author }: Edit, old: Weave): Weave {
  const lines = linesOf(old.runs).map((line) => ({
    ...line,
    by: attributeOf(line.text) === "file" ? author : (line.by ?? author),
  }));
  return withLines({ ...old, path: weave.path }, lines);
}

/** Lines that one hunk removes and another adds, in any of the files, keep their authors. */
export function followMoves(drafts: readonly Draft[]): void {
  if (!drafts.some(({ cut }) => [...cut].some(({ by }) => by))) return;
  const sources = drafts.flatMap((draft) =>
    draft.replacements.flatMap(({ cut: block }) => block.map((_, at): Source => ({ draft, block, at }))),
  );
  const index = Map.groupBy(sources, ({ block, at }) => withoutStyle(block[at]?.text ?? ""));
  for (const draft of drafts) {
    for (const { added } of draft.replacements) {
      added.forEach((line, at) => {
        if (!draft.fresh.has(line) || !isTelling(line.text) || (attributeOf(line.text) ?? "whole") !== "whole") return;
        const candidates = index.get(withoutStyle(line.text))?.slice(0, MOST_CANDIDATES) ?? [];
        const blocks = candidates.map((source) => ({
          source,
          pairs: blockAround(source, { draft, block: added, at }),
        }));
        const [longest] = blocks.sort((one, other) => other.pairs.length - one.pairs.length);
        if (longest) move(longest.source.draft, draft, longest.pairs);
      });
    }
  }
}

function blockAround(source: Source, target: Source): [Line, Line][] {
  const { reformatted, edit } = target.draft;
  const keyOf = reformatted ? withoutStyle : edit.how === "edit" ? (text: string) => text : withoutCr;
  const pairAt = (offset: number): [Line, Line] | undefined => {
    const [old, next] = [source.block[source.at + offset], target.block[target.at + offset]];
    if (!old || !next || !source.draft.cut.has(old) || !target.draft.fresh.has(next)) return undefined;
    const isContent = (attributeOf(old.text) ?? "whole") === "whole";
    return isContent && keyOf(old.text) === keyOf(next.text) ? [old, next] : undefined;
  };
  const pairs: [Line, Line][] = [];
  if (!pairAt(0)) return pairs;
  let offset = 0;
  while (pairAt(offset - 1)) offset--;
  for (let pair = pairAt(offset); pair; pair = pairAt(++offset)) pairs.push(pair);
  return pairs;
}

function move(from: Draft, to: Draft, pairs: readonly [Line, Line][]): void {
  if (pairs.every(([old]) => !old.by)) return;
  const { author } = to.edit;
  const hasBaseLines = pairs.some(([old]) => !old.by);
  if (hasBaseLines) moveHiddenLines(from, to, pairs);
  for (const [old, next] of pairs) {
    if (old.by) Object.assign(next, { by: old.by, within: old.within ?? (hasBaseLines ? author : next.within) });
    from.cut.delete(old);
    to.fresh.delete(next);
  }
  for (const [old, next] of pairs.filter(([old]) => old.by)) {
    const stack = listKeyOf(old.text) ? stackEndingAt(from.lines, from.lines.indexOf(old)) : [];
    const beneath = stack.filter((line) => line !== old && line.by);
    if (beneath.length > 0) to.lines.splice(to.lines.indexOf(next), 0, ...beneath.map((line) => ({ ...line })));
    for (const line of [...beneath, old]) line.gone = line.by;
  }
}

/** The lines of the base that others had replaced in a block move with it, so that the move is whole without them. */
function moveHiddenLines(from: Draft, to: Draft, pairs: readonly [Line, Line][]): void {
  const { author } = to.edit;
  const indexOf = new Map(from.lines.map((line, at) => [line, at]));
  const hiddenBefore = new Map<Line, Line[]>();
  let above: number | undefined;
  for (const [old, next] of pairs) {
    const at = indexOf.get(old) ?? 0;
    let first = above === undefined ? at : above + 1;
    while (above === undefined && old.by && from.lines[first - 1]?.gone === old.by) first--;
    const hidden = from.lines.slice(first, at).filter((line) => isBase(line) && line.gone && line.gone !== author);
    hiddenBefore.set(
      next,
      hidden.map((line) => ({ ...line, by: author })),
    );
    for (const line of hidden) line.gone = author;
    above = at;
  }
  to.lines = to.lines.flatMap((line) => [...(hiddenBefore.get(line) ?? []), line]);
}
