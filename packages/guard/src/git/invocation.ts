import { join, resolve } from "node:path";
import { lines, type Outcome, type ProgramCall } from "../call.ts";
import { alternatives, candidatesOf } from "../candidates.ts";
import { isWithin, kindAt, read } from "../files.ts";
import type { Options } from "../options.ts";
import type { RepositoryModel } from "./repository.ts";
import { clean, type WorkingState } from "./status.ts";

/** A git subcommand about to run. The call's `args` start after the subcommand's name. */
export interface GitCall extends ProgramCall {
  subcommand: string;
  repository: RepositoryModel;
}

export type Subcommand = (git: GitCall) => Outcome;

export const PATHSPEC_OPTIONS = "pathspec-from-file= pathspec-file-nul";

export function pathspecsOf(git: GitCall, options: Options, operands = options.operands): string[] {
  const file = options.value("pathspec-from-file");
  const words = file === undefined ? operands : lines(read(git, file), options.has("pathspec-file-nul") ? "\0" : "\n");
  return words.flatMap((word) => {
    const [, ...paths] = alternatives(git, word);
    if (!candidatesOf(git, word)) return word;
    git.simulation.mayWriteAnywhere();
    const inside = paths.filter((path) => isWithin(path, git.repository.root));
    // To git, no pathspec means every file.
    return inside.length > 0 ? inside : join(git.repository.root, ".git");
  });
}

/** The path that a pathspec spells, wildcards and all. */
export function pathOf({ repository }: GitCall, pathspec: string): string {
  const [, magic = "", name = ""] = /^(:\/|:\((?:top|literal|,)+\))?(.*)$/s.exec(pathspec) ?? [];
  return resolve(/\/|top/.test(magic) ? repository.root : repository.cwd, name);
}

/** Tells whether a pathspec names exactly that file, and did not itself come from a glob or a listing. */
export function namer(git: GitCall, pathspecs: readonly string[]): (path: string) => boolean {
  const spelled = pathspecs.filter(
    (pathspec) => git.literals?.has(pathspec) || !git.simulation.listed.has(pathOf(git, pathspec)),
  );
  const named = new Set(spelled.map((pathspec) => pathOf(git, pathspec)));
  return (path) => named.has(path);
}

/**
 * Git does nothing at all when one pathspec matches nothing. That is certain for a plain name that is neither on the
 * disk nor among the changes, or that is an untracked file where git wants a tracked one.
 */
export function missesAny(
  git: GitCall,
  pathspecs: readonly string[],
  changes: WorkingState[],
  wanted: "tracked" | "any",
): boolean {
  if (!git.simulation.diskIsKnown) return false;
  const byPath = new Map(changes.map((change) => [change.path, change]));
  return pathspecs.some((pathspec) => {
    if (/^:|[*?[\\]/.test(pathspec)) return false;
    const path = resolve(git.repository.cwd, pathspec);
    const change = byPath.get(path);
    if (change) return wanted === "tracked" && change.untracked && !change.staged;
    return kindAt(git, path, false) === "missing" && !changes.some((other) => other.path.startsWith(`${path}/`));
  });
}

/** Drops all that is uncommitted in these files. */
export function discard(
  { repository, simulation }: GitCall,
  changes: readonly WorkingState[],
  named = (_path: string) => false,
): void {
  // With nothing to drop now, it can still wait at a permission dialog and drop what a peer writes meanwhile.
  if (changes.length === 0) simulation.mayRewriteAny();
  for (const { path } of changes) {
    repository.record("discard", path, named(path));
    repository.update(clean(path));
  }
}

export function unstage(
  { repository }: GitCall,
  changes: readonly WorkingState[],
  named = (_path: string) => false,
): void {
  for (const { path, added = false, deleted } of changes) {
    repository.record("stage", path, named(path));
    repository.update({ path, staged: false, unstaged: !added, untracked: added && !deleted, deleted });
  }
}
