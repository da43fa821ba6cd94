import { match } from "./diff.ts";
import type { Version } from "./encoding.ts";
import { merge } from "./merge.ts";
import { record } from "./record.ts";
import {
  type Author,
  authorsIn,
  authorsOf,
  baseOf,
  clearIfUnchanged,
  currentOf,
  isSameVersion,
  isVisible,
  linesOf,
  reassign,
  textsOf,
  type Weave,
  weaveOf,
} from "./weave.ts";

interface Move {
  base: Version | undefined;
  working: Version | undefined;
  /** Who has made whatever nothing else explains. */
  author: Author;
  earlier?: readonly Weave[];
}

/** Stands in for an author until the real one is known. */
const SOMEONE = "\0";

/** HEAD has moved to `base`, and the file is now `working`. */
export function rebase(
  weave: Weave,
  { base, working, author, earlier = [] }: Move,
): { weave: Weave; committed: Author[]; removed: Author[] } {
  const known = authorsOf(weave);
  // A commit hook may have reformatted what it committed.
  const tidied = record({ weave, next: working, author, how: "overwrite" });
  const start = tidied.reformatted ? tidied.weave : weave;
  const merged = merge(start, base);
  const result = record({ weave: merged.weave, next: working, author, how: "overwrite", earlier: [start, ...earlier] });

  const left = authorsOf(result.weave);
  const vanished = result.reformatted ? [] : authorsOf(merged.weave).filter((other) => !left.includes(other));
  // With the file as it was, whatever is no longer a change must be in the base.
  const lost = isSameVersion(currentOf(start), working) ? [] : [...result.removed, ...vanished];
  return {
    weave: result.weave,
    committed: known.filter((other) => merged.committed.has(other) || (!left.includes(other) && !lost.includes(other))),
    removed: known.filter((other) => lost.includes(other)),
  };
}

/** Merges everyone's changes onto a new base. */
export function carry(weave: Weave, base: Version | undefined): { weave: Weave } | { conflicts: Author[] } {
  const merged = merge(weave, base);
  const conflicts = [...merged.conflicts.union(merged.crowded)];
  return conflicts.length > 0 ? { conflicts } : { weave: clearIfUnchanged(merged.weave) };
}

/**
 * Takes back the step from `before` to `after`, and keeps what has been written since. Where lines have been added just
 * where the step's come back, both stay, unless `apart` makes that a conflict.
 */
export function undo(
  weave: Weave,
  { before, after }: { before: Weave; after: Weave },
  { apart = false } = {},
): { weave: Weave } | { conflicts: Author[] } {
  const isOnSameBase = isSameVersion(baseOf(weave), baseOf(before));
  if (isOnSameBase && isSameVersion(currentOf(weave), currentOf(after))) return { weave: before };

  // If HEAD moved in the step, what came with it is not to be taken back.
  const moved = merge(before, baseOf(after));
  const target = isSameVersion(baseOf(before), baseOf(after)) ? before : moved.weave;
  const start = weaveOf(weave.path, currentOf(after), weave);
  const since = record({ weave: start, next: currentOf(weave), author: SOMEONE, how: "edit" }).weave;
  const merged = merge(since, currentOf(target));
  if (merged.conflicts.size > 0 || (apart && merged.crowded.size > 0)) return { conflicts: authorsSince(weave, after) };

  const next = currentOf(merged.weave);
  const undone = record({ weave, next, author: SOMEONE, how: "overwrite", earlier: [target, weave] }).weave;
  const [heir = SOMEONE] = [...authorsSince(before, after), ...authorsOf(after), ...authorsOf(weave)];
  return { weave: reassign(undone, (author) => (author === SOMEONE ? heir : author)) };
}

/** Those who have changes in one weave that the other lacks. */
function authorsSince(weave: Weave, other: Weave): Author[] {
  const [lines = [], others = []] = [weave, other].map(({ runs }) => linesOf(runs));
  const [keys = [], otherKeys = []] = [lines, others].map((all) =>
    textsOf(all).map((text, at) => `${all[at] && isVisible(all[at])}${text}`),
  );
  const same = new Set(match(keys, otherKeys).map(([at]) => at));
  return authorsIn(lines.filter((_, at) => !same.has(at)));
}
