import { type Outcome, opaque, type Table, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { discard, type GitCall, namer, PATHSPEC_OPTIONS, pathspecsOf, type Subcommand, unstage } from "./invocation.ts";
import { differing, isHead, namesRevision, resetHard } from "./revisions.ts";
import { clean } from "./status.ts";
import { discardInSubmodules, RECURSE } from "./submodules.ts";

export const RESETS: Table<Subcommand> = { reset, "read-tree": readTree };

const MODES = ["hard", "soft", "mixed", "merge", "keep"];

function reset(git: GitCall): Outcome {
  const options = new Options(git.args, `${MODES.join(" ")} p|patch q|quiet ${RECURSE} ${PATHSPEC_OPTIONS}`);
  const mode = options.last(...MODES) ?? "mixed";
  const { operands, separator } = options;
  const [first = "HEAD"] = operands;
  const hasRevision = operands.length > 0 && (separator === undefined ? namesRevision(git, first) : separator > 0);
  const revision = hasRevision ? first : "HEAD";
  const pathspecs = pathspecsOf(git, options, operands.slice(hasRevision ? 1 : 0));
  if (pathspecs.length === 0 && options.has("patch")) pathspecs.push(":/");
  if (mode === "soft" || (mode !== "mixed" && pathspecs.length > 0)) return UNSEEN;
  if (mode === "hard") resetHard(git, revision);
  else if (mode === "merge") resetMerge(git);
  else resetIndex(git, revision, pathspecs);
  if (mode === "hard") discardInSubmodules(git, options);
  // After a move, other files differ from HEAD or have been rewritten.
  return isHead(revision) || pathspecs.length > 0 ? UNSEEN : opaque(git);
}

function resetIndex(git: GitCall, revision: string, pathspecs: string[]): void {
  const { repository } = git;
  const named = namer(git, pathspecs);
  const changes = repository.changes(pathspecs).filter(({ staged, added }) => staged || added);
  unstage(git, changes, named);
  const older = isHead(revision) || pathspecs.length === 0 ? [] : [...differing(git, revision, pathspecs).keys()];
  for (const path of older) {
    repository.record("stage", path, named(path));
    repository.update({ ...clean(path), staged: true, unstaged: true, named: named(path) });
  }
}

/** Drops what is staged or in conflict, and keeps changes that are only in the working tree. */
export function resetMerge(git: GitCall): void {
  const staged = git.repository.changes().filter((change) => change.staged);
  // Git gives up over a file that has changed again since it was staged.
  if (!staged.some(({ unstaged, conflicted }) => unstaged && !conflicted)) discard(git, staged);
}

function readTree(git: GitCall): Outcome {
  const options = new Options(git.args, `u reset m n|dry-run empty prefix= index-output= ${RECURSE}`);
  const [revision = "HEAD"] = options.operands;
  if (options.has("dry-run")) return UNSEEN;
  if (options.has("u") && options.has("reset")) {
    resetHard(git, revision);
    discardInSubmodules(git, options);
  } else if (!options.has("m", "prefix", "index-output")) {
    resetIndex(git, revision, []);
  }
  return opaque(git);
}
