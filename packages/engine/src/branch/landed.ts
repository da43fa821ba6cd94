import { MOST_PATHSPECS } from "@abreast/git";
import { isLockfile } from "../lockfiles/make.ts";
import type { Commits } from "./commits.ts";
import { hasChange, type Span } from "./lines.ts";

/**
 * Whether `into` has the work of these commits, by merge, rebase or squash. A rebase or a squash makes other commits, and
 * later ones may have changed the same lines again, so this looks for any commit of `into` whose files have all the work.
 * The commits of `known` have been searched before.
 */
export function hasLanded(commits: Commits, { base, tip }: Span, into: string, known?: string): boolean {
  if (commits.isAncestor(tip, into)) return true;
  if (!commits.exists(tip)) return false;
  const all = commits.fileChanges(base, tip);
  // A lockfile is made anew when it is merged, and its manifest says as much.
  const telling = all.filter(({ path }) => !isLockfile(path));
  const changes = telling.length > 0 ? telling : all;
  if (changes.length === 0) return false;
  const paths = changes.map(({ path }) => path);
  const range = [into, `^${base}`, ...(known ? [`^${known}`] : [])];
  return [into, ...commits.listTouching(range, paths.length > MOST_PATHSPECS ? [] : paths)].some((commit) =>
    changes.every((change, at) => {
      // Most commits fail at the first file, so the others are read only after it.
      if (at === 1) commits.load([commit], paths);
      return hasChange(commits.versionAt(commit, change.path), change);
    }),
  );
}

/** The last of the commits up to which all has landed, or `base` if none has. */
export function landedUpTo(commits: Commits, { base, tip }: Span, into: string): string {
  const own = commits.list("--first-parent", tip, `^${base}`);
  return (
    own.findLast(
      (commit) =>
        commits.isAncestor(base, commit) && hasLanded(commits, { base, tip: commit }, into) && hasLastStep(commit),
    ) ?? base
  );

  // If a commit only takes back some of its parent's lines, what is left has landed when the parent has, but the commit has not.
  function hasLastStep(commit: string): boolean {
    const parent = own[own.indexOf(commit) - 1];
    return (
      !parent ||
      !hasLanded(commits, { base, tip: parent }, into) ||
      hasLanded(commits, { base: parent, tip: commit }, into)
    );
  }
}
