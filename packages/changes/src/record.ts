import { type Draft, draftOf, type Edit, type Replacement } from "./draft.ts";
import { restoreAuthors } from "./earlier.ts";
import { attributeOf } from "./encoding.ts";
import { isTelling, resembles } from "./likeness.ts";
import { replacesItems } from "./lists.ts";
import { followMoves, renamedWeave, renamesAmong } from "./moves.ts";
import { reviveLines } from "./revive.ts";
import { isStackedOn, overruledIn, replayWithout, stackEndingAt, stacksOf } from "./stacks.ts";
import {
  type Author,
  authorsOf,
  clearIfUnchanged,
  isVisible,
  type Line,
  mapRegions,
  textOf,
  type Weave,
  withLines,
} from "./weave.ts";

export interface Recorded {
  weave: Weave;
  /** Those whose lines were changed. The editor is among these, and among the next, if it changed its own. */
  rewritten: Author[];
  /** Those whose lines were deleted, or whose deletions were undone. */
  removed: Author[];
  /** Those whose changes came back from an earlier weave. */
  returned: Author[];
  reformatted: boolean;
  /** The touched lines of the new file, counted from 1, with both ends included. */
  lines: [number, number][];
}

export function record(edit: Edit): Recorded {
  return recordTogether([edit])[0] as Recorded;
}

/** Records one call's edits to several files, following renames and moved blocks between them. */
export function recordTogether(edits: readonly Edit[]): Recorded[] {
  const renames = renamesAmong(edits);
  const renamed = new Set(renames.values());
  const drafts = edits.map((edit) => {
    const old = renames.get(edit)?.weave;
    const weave = old ? renamedWeave(edit, old) : edit.weave;
    const draft = draftOf({ ...edit, weave });
    if (!draft) return weave;
    if (renamed.has(edit)) draft.cut.clear();
    reviveLines(draft);
    // Before the moves, which may bring hidden lines along into the new file.
    if (edit.next && !weave.runs.some(isVisible)) takeOverRemovals(draft);
    return draft;
  });
  followMoves(drafts.filter((draft) => "edit" in draft));
  return drafts.map((draft, at) => {
    if ("runs" in draft) return { ...NOTHING, weave: clearIfUnchanged(draft) };
    const recorded = finish(draft);
    return renamed.has(edits[at] as Edit) ? { ...recorded, removed: [] } : recorded;
  });
}

const NOTHING = { rewritten: [], removed: [], returned: [], reformatted: false, lines: [] };

function finish(draft: Draft): Recorded {
  const { edit, reformatted, rewritten, removed, returned } = draft;
  if (!edit.next) takeOverRemovals(draft);
  restoreAuthors(draft);
  judgeCuts(draft);

  const changed = withLines(edit.weave, [...draft.head, ...draft.lines, ...draft.tail]);
  const weave = clearIfUnchanged(changed);
  if (weave !== changed && !reformatted) {
    for (const author of authorsOf(changed).filter((other) => other !== edit.author)) removed.add(author);
    for (const author of rewritten) removed.add(author);
    rewritten.clear();
    returned.clear();
  }
  const lines = draft.ranges;
  return { weave, rewritten: [...rewritten], removed: [...removed], returned: [...returned], reformatted, lines };
}

/** Whoever deletes a file, or makes it anew, answers for all that is missing from it. Nothing is kept beneath. */
function takeOverRemovals({ edit, lines, cut, removed }: Draft): void {
  for (const line of lines) {
    const { by, gone } = line;
    const hasMoved = by === gone && !cut.has(line);
    if (!gone || hasMoved) continue;
    if (gone !== edit.author && !edit.next) removed.add(gone);
    if (by) removed.add(by);
    line.gone = by ?? edit.author;
    if (by) cut.delete(line);
    else cut.add(line);
  }
}

/** Decides, of each author's line that the edit removes, whether it was rewritten and whether it is kept beneath. */
function judgeCuts(draft: Draft): void {
  const { author, how } = draft.edit;
  if (![...draft.cut].some(({ by }) => by)) return;
  const indexOf = new Map(draft.lines.map((line, at) => [line, at]));
  const dropped = new Set<Line>();
  const restacked = new Map<Line, Author[]>();

  for (const replacement of draft.replacements) {
    const cut = replacement.cut.filter((line) => line.by && draft.cut.has(line) && attributeOf(line.text) !== "end");
    for (const [owner = author, lines] of Map.groupBy(cut, ({ by }) => by)) {
      if (replacement.owner) {
        if (!draft.reformatted) draft.rewritten.add(owner);
        continue;
      }
      const isRewrite = isRewritten(draft, replacement, lines);
      for (const line of lines) {
        const at = indexOf.get(line) ?? 0;
        const next = draft.lines[at + 1];
        if (next && isStackedOn(next, line) && draft.fresh.has(next)) {
          const overruled = overruledIn(stackEndingAt(draft.lines, at + 1));
          const isMeant = how === "edit" || replacesItems(line.text, next.text);
          for (const other of overruled) (isMeant ? draft.rewritten : draft.removed).add(other);
          restacked.set(next, isMeant ? [author] : [author, ...overruled]);
          continue;
        }
        for (const version of stackEndingAt(draft.lines, at)) {
          if (!version.by) continue;
          if (!draft.reformatted || isTelling(line.text)) (isRewrite ? draft.rewritten : draft.removed).add(version.by);
          if (!isRewrite && how !== "edit") dropped.add(version);
        }
      }
    }
  }
  if (dropped.size + restacked.size === 0) return;
  draft.lines = mapRegions(draft.lines, (region) => {
    const pruned = stacksOf(region).flatMap((stack) => withoutIdle(stack, restacked.get(stack.at(-1) as Line) ?? []));
    return withoutDropped(pruned, dropped, author);
  });
}

function isRewritten({ edit, fresh }: Draft, { cut, added }: Replacement, lines: readonly Line[]): boolean {
  const successors = added.filter((line) => fresh.has(line));
  if (successors.length === 0) return false;
  return edit.how === "edit" || cut.length === added.length || resembles(textOf(lines), textOf(successors));
}

/** An author none of whose items are left in a list has no part in it. */
function withoutIdle(stack: Line[], authors: readonly Author[]): Line[] {
  return authors.reduce((versions, author) => {
    const without = replayWithout(versions, (other) => other === author);
    return without.at(-1)?.text === versions.at(-1)?.text ? without : versions;
  }, stack);
}

/** What the dropped lines had replaced is missing by the editor's doing now, or half a change would be left. */
function withoutDropped(region: Line[], dropped: ReadonlySet<Line>, editor: Author): Line[] {
  const kept = region.filter((line) => !dropped.has(line));
  const left = new Set(kept.map(({ by }) => by));
  const lost = new Set(region.map(({ by }) => by)).difference(left);
  return kept.map((line) => (line.gone && lost.has(line.gone) ? { ...line, gone: editor } : line));
}
