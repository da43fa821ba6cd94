import { join } from "node:path";
import { lines } from "../call.ts";
import { candidatesOf } from "../candidates.ts";
import { kindAt } from "../files.ts";
import { isKnown } from "../unknown.ts";
import { discard, type GitCall } from "./invocation.ts";
import { isTracked } from "./status.ts";

export function isHead(revision: string): boolean {
  return revision === "HEAD" || revision === "@";
}

/** Whether the first operand, with no `--` to tell, is a revision and not a path. */
export function namesRevision(git: GitCall, word: string): boolean {
  const { repository } = git;
  if (candidatesOf(git, word)) return false;
  if (isHead(word) || !isKnown(word) || word === "-") return true;
  if (word === "." || word.startsWith(":")) return false;
  if (repository.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", word], repository.root)) return true;
  if (kindAt(git, word, false) !== "missing" || /[*?[]/.test(word)) return false;
  // It is a file that has been deleted, or else a branch that git will guess from a remote's or that the line makes.
  return repository.changes([word]).every(({ doubt }) => doubt !== undefined);
}

/** The files in which the index, or HEAD, differs from a revision, each with its status letter. */
export function differing(
  { repository, simulation }: GitCall,
  revision: string,
  pathspecs: string[],
  side: "index" | "HEAD" = "index",
): Map<string, string> {
  const sides = ["--end-of-options", revision === "-" ? "@{-1}" : revision, ...(side === "HEAD" ? [side] : [])];
  const command = side === "HEAD" ? ["diff-tree", "-r"] : ["diff-index", "--cached"];
  const listing = isKnown(revision)
    ? repository.list([...command, "--name-status", "-z", ...sides], pathspecs)
    : undefined;
  // Without a limit, the revision is one that git has yet to learn of.
  if (listing === undefined && simulation.git.limit) repository.mayDiscardAll("diff");
  const pathOf = (record: string): string => join(repository.root, record.slice("M/".length));
  const records = simulation.followed(
    lines((listing ?? "").replace(/([^\0]+)\0([^\0]+\0)/g, "$1/$2"), "\0"),
    (record) => [pathOf(record)],
  );
  return new Map(records.map((record) => [pathOf(record), record.charAt(0)]));
}

/** Discards all tracked changes, and the untracked files that are in the revision's way. */
export function resetHard(git: GitCall, revision: string): void {
  const all = git.repository.changes();
  const inTheWay =
    !isHead(revision) && all.some(({ untracked }) => untracked) ? differing(git, revision, []) : undefined;
  const changes = all.filter((change) => isTracked(change) || inTheWay?.has(change.path));
  discard(git, [...changes, ...git.repository.hiddenChanges([])]);
}
