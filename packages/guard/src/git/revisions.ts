import { join } from "node:path";
import { kindAt } from "../files.ts";
import { isKnown } from "../unknown.ts";
import { discard, type GitCall } from "./invocation.ts";
import { type FileState, isTracked } from "./status.ts";

export function isHead(revision: string): boolean {
  return revision === "HEAD" || revision === "@";
}

/** Whether the first operand, with no `--` to tell, is a revision and not a path. */
export function namesRevision(git: GitCall, word: string): boolean {
  const { repository } = git;
  if (isHead(word) || !isKnown(word) || word === "-") return true;
  if (word === "." || word.startsWith(":")) return false;
  if (repository.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", word], repository.root)) return true;
  if (kindAt(git, word, false) !== "missing" || /[*?[]/.test(word)) return false;
  // It is a file that has been deleted, or else a branch that git will guess from a remote's or that the line makes.
  return repository.changes([word]).length === 0;
}

/** The files in which the index, or HEAD, differs from a revision, each with its status letter. */
export function differing(
  { repository }: GitCall,
  revision: string,
  pathspecs: string[],
  side: "index" | "HEAD" = "index",
): Map<string, string> {
  const sides = ["--end-of-options", revision === "-" ? "@{-1}" : revision, ...(side === "HEAD" ? [side] : [])];
  const command = side === "HEAD" ? ["diff-tree", "-r"] : ["diff-index", "--cached"];
  const records = repository.list([...command, "--name-status", "-z", ...sides], pathspecs);
  const files = new Map<string, string>();
  for (let at = 0; at + 1 < records.length; at += 2)
    files.set(join(repository.root, records[at + 1] ?? ""), records[at] ?? "");
  return files;
}

/** Discards all tracked changes, and the untracked files that are in the revision's way. */
export function resetHard(git: GitCall, revision: string): FileState[] {
  const all = git.repository.changes();
  const inTheWay =
    !isHead(revision) && all.some(({ untracked }) => untracked) ? differing(git, revision, []) : undefined;
  const changes = all.filter((change) => isTracked(change) || inTheWay?.has(change.path));
  discard(git, changes);
  return changes;
}

/** Offers to put only the allowed files back as HEAD has them. */
export function offerDiscard(git: GitCall, changes: FileState[]): void {
  git.offer((allowed) => {
    const kept = changes.filter(({ path }) => allowed(path));
    // A file that HEAD lacks is an error to a plain checkout.
    const mode = kept.some(({ added }) => added) ? ["--no-overlay"] : [];
    const pathspecs = kept.map(({ path }) => git.repository.pathspecOf(path));
    return kept.length > 0 ? ["checkout", ...mode, "HEAD", "--", ...pathspecs] : undefined;
  });
}
