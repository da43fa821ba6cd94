import {
  type Author,
  baseOf,
  currentOf,
  diff,
  type Hunk,
  merge,
  select,
  type Version,
  type Weave,
} from "@abreast/changes";

/** What the index is to hold of a staged file once some authors' changes to it, which give `selected`, are in HEAD. */
export function stagedAfter(
  weave: Weave,
  authors: readonly Author[],
  { staged, selected }: Record<"staged" | "selected", Version | undefined>,
): Version | undefined {
  // A binary file has no lines to keep apart.
  if (selected?.text.includes("\0")) return selected;
  const both = select(merge(weave, staged).weave, authors);
  if (!staged || !selected || !("version" in both) || !both.version) return selected;

  // What the committers staged earlier and have since rewritten would otherwise go into the next plain commit.
  const [lines, next] = [linesOf(selected), linesOf(both.version)];
  const committed = diff(lines, linesOf(baseOf(weave)));
  const others = diff(lines, linesOf(currentOf(weave)));
  const isOutdated = (hunk: Hunk): boolean => touches(hunk, committed) && !touches(hunk, others);
  const kept = diff(lines, next).filter((hunk) => !isOutdated(hunk));
  const text = kept.reduceRight(
    (all, { from, to, start, end }) => all.toSpliced(from, to - from, next.slice(start, end).join("")),
    lines,
  );
  return { text: text.join(""), mode: both.version.mode };
}

function linesOf(version: Version | undefined): string[] {
  return version?.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function touches(hunk: Hunk, hunks: Hunk[]): boolean {
  return hunks.some(({ from, to }) => from <= hunk.to && hunk.from <= to);
}
