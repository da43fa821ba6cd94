import { type Outcome, opaque, type Table, UNSEEN } from "../call.ts";

import { Options } from "../options.ts";

import {
  discard,
  type GitCall,
  namer,
  offerPaths,
  PATHSPEC_OPTION_NAMES,
  PATHSPEC_OPTIONS,
  pathspecsOf,
  type Subcommand,
  unstage,
} from "./invocation.ts";
import { differing, isHead, namesRevision, offerDiscard, resetHard } from "./revisions.ts";
import { clean, pathsOf } from "./status.ts";

export const RESETS: Table<Subcommand> = { reset, "read-tree": readTree };

const MODES = ["hard", "soft", "mixed", "merge", "keep"];

function reset(git: GitCall): Outcome {
  const options = new Options(git.args, `${MODES.join(" ")} p|patch q|quiet ${PATHSPEC_OPTIONS}`);
  if (options.has("patch")) return opaque(git);
  const mode = options.last(...MODES) ?? "mixed";
  const { operands, separator } = options;
  const [first = "HEAD"] = operands;
  const hasRevision = operands.length > 0 && (separator === undefined ? namesRevision(git, first) : separator > 0);
  const revision = hasRevision ? first : "HEAD";
  const pathspecs = pathspecsOf(git, options, operands.slice(hasRevision ? 1 : 0));
  if (mode === "soft" || (mode !== "mixed" && pathspecs.length > 0)) return UNSEEN;
  if (mode === "hard") {
    const changes = resetHard(git, revision);
    if (isHead(revision)) offerDiscard(git, changes);
  } else if (mode === "merge") {
    resetMerge(git);
  } else {
    const paths = resetIndex(git, revision, pathspecs);
    const words = ["reset", ...options.without(...MODES, ...PATHSPEC_OPTION_NAMES), ...(hasRevision ? [revision] : [])];
    // With paths a reset no longer moves the branch.
    if (isHead(revision) || pathspecs.length > 0) offerPaths(git, words, paths);
  }
  // After a move, other files differ from HEAD or have been rewritten.
  return isHead(revision) || pathspecs.length > 0 ? UNSEEN : opaque(git);
}

function resetIndex(git: GitCall, revision: string, pathspecs: string[]): string[] {
  const { repository } = git;
  const named = namer(git, pathspecs);
  const changes = repository.changes(pathspecs).filter(({ staged, added }) => staged || added);
  unstage(git, changes, named);
  const older = isHead(revision) || pathspecs.length === 0 ? [] : [...differing(git, revision, pathspecs).keys()];
  for (const path of older) {
    repository.record("stage", path, named(path));
    repository.update({ ...clean(path), staged: true, unstaged: true, named: named(path) });
  }
  return [...pathsOf(changes), ...older];
}

/** Drops what is staged or in conflict, and keeps changes that are only in the working tree. */
export function resetMerge(git: GitCall): void {
  const staged = git.repository.changes().filter((change) => change.staged);
  // Git gives up over a file that has changed again since it was staged.
  if (!staged.some(({ unstaged, conflicted }) => unstaged && !conflicted)) discard(git, staged);
}

function readTree(git: GitCall): Outcome {
  const options = new Options(git.args, "u reset m n|dry-run empty prefix= index-output=");
  const [revision = "HEAD"] = options.operands;
  if (options.has("dry-run")) return UNSEEN;
  if (options.has("u") && options.has("reset")) resetHard(git, revision);
  else if (!options.has("m", "prefix", "index-output")) resetIndex(git, revision, []);
  return opaque(git);
}
