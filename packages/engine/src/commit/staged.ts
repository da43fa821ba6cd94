import { baseOf, currentOf, diff, type Hunk, merge, select, type Version, type Weave } from "@abreast/changes";
import type { ChangeId } from "@abreast/coord";
import { nameIn } from "@abreast/coord";
import { mergeVersions } from "../versions.ts";

// The index is shared, and nothing records who staged what. So a staged line stays staged when some changes are committed
// or discarded, unless it lies where only those changes do: it is then an earlier version of them.

/** What the index is to hold of a staged file once some changes to it, which give `selected`, are in HEAD. */
export function stagedAfterCommit(
  weave: Weave,
  changes: readonly ChangeId[],
  { staged, selected }: Record<"staged" | "selected", Version | undefined>,
): Version | undefined {
  if (!staged || !selected || !hasLines(weave)) return selected;
  const both = select(merge(weave, staged).weave, changes);
  if (!("version" in both) || !both.version) return selected;
  return withoutOutdated(both.version, selected, { own: baseOf(weave), others: currentOf(weave) });
}

/** What the index is to hold of a staged file once a discard has turned its weave from `before` to `after`. */
export function stagedAfterDiscard(before: Weave, after: Weave, staged: Version | undefined): Version | undefined {
  const [base, theirs] = [currentOf(before), currentOf(after)];
  const { version } = mergeVersions(before.path, { base, ours: staged, theirs });
  return version && theirs ? withoutOutdated(version, theirs, { own: base, others: baseOf(after) }) : version;
}

/** A binary or large file has no lines to keep apart. */
export function hasLines(weave: Weave): boolean {
  return [baseOf(weave), currentOf(weave)].every((version) => !version || nameIn(version) === undefined);
}

/** `staged`, but as `clean` wherever `own` differs from `clean` and `others` does not. */
function withoutOutdated(
  staged: Version,
  clean: Version,
  { own, others }: Record<"own" | "others", Version | undefined>,
): Version {
  const [lines, next] = [linesOf(clean), linesOf(staged)];
  const [ownHunks, otherHunks] = [diff(lines, linesOf(own)), diff(lines, linesOf(others))];
  const kept = diff(lines, next).filter((hunk) => !touches(hunk, ownHunks) || touches(hunk, otherHunks));
  for (const { from, to, start, end } of kept.reverse()) lines.splice(from, to - from, next.slice(start, end).join(""));
  return { text: lines.join(""), mode: staged.mode };
}

function linesOf(version: Version | undefined): string[] {
  return version?.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function touches(hunk: Hunk, hunks: Hunk[]): boolean {
  return hunks.some(({ from, to }) => from <= hunk.to && hunk.from <= to);
}
