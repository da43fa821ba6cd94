import { authorsOf, baseOf, contains, currentOf, ownerOf, rebase, type Weave } from "@abreast/changes";
import { Repository } from "@abreast/git";
import { type BranchCommit, branchCommits } from "../commit/branch-log.ts";
import { mergeVersions, versionAt } from "../head/versions.ts";

/** How many of upstream's new versions of one file are looked at. */
const MOST_VERSIONS = 50;

/** The commits of `--branch`, by each path that their branch changes. */
export function branchCommitsByPath(root: string): Map<string, { commit: BranchCommit }[]> {
  const changes = branchCommits(root).flatMap((commit) =>
    new Repository(root).objects.changesBetween(commit.base, commit.id).map(({ path }) => ({ path, commit })),
  );
  return Map.groupBy(changes, ({ path }) => path);
}

/**
 * If the commits in `range` merge one of those branches, moves what it had of the file into the weave's base. A pull
 * request would otherwise conflict with itself wherever a hook, its author or upstream has since changed a line.
 */
export function withoutMerged(root: string, weave: Weave, branches: { commit: BranchCommit }[], range: string): Weave {
  const { path } = weave;
  const [authors, base, working] = [authorsOf(weave), baseOf(weave), currentOf(weave)];
  const [first] = authors;
  if (!first || branches.length === 0) return weave;
  const versionIn = (revision: string | undefined) =>
    versionAt(root, path, new Repository(root).objects.entriesOf(revision, [path]).get(path), working);
  const listing = ["--literal-pathspecs", "rev-list", "--full-history", "--reverse", range, "--", path];
  const upstream = new Repository(root)
    .require(listing)
    .stdout.split("\n")
    .filter(Boolean)
    .slice(0, MOST_VERSIONS)
    .map(versionIn);

  for (const { commit } of branches) {
    const change = { before: versionIn(commit.base), after: versionIn(commit.id) };
    if (contains(base, change) || !upstream.some((version) => contains(version, change))) continue;
    const merged = mergeVersions(path, { base: change.before, ours: versionIn(commit.selected), theirs: base });
    const author = authors.find((author) => commit.authors.includes(ownerOf(author)));
    if (!merged.conflicts) return rebase(weave, { base: merged.version, working, author: author ?? first }).weave;
  }
  return weave;
}
