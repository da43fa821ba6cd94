import { join } from "node:path";
import { discard, type Invocation, isTracked } from "./invocation.ts";
import type { Change } from "./pending.ts";

export function isHead(revision: string): boolean {
  return revision === "HEAD" || revision === "@";
}

export function isRevision(git: Invocation, word: string): boolean {
  return isHead(word) || objectOf(git, word) !== undefined;
}

function objectOf({ repository }: Invocation, word: string): string | undefined {
  return repository.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", word], repository.root);
}

/** The files that `git diff` lists for these revisions, each with its status letter. */
export function differing({ repository }: Invocation, revisions: string[], pathspecs: string[]): Map<string, string> {
  // A revision comes from the command, and must not be taken for an option of ours.
  const safe = revisions.map((word) =>
    word === "-" ? "@{-1}" : word === "--cached" ? word : word.replace(/^-/, "refs/-"),
  );
  const records = repository.list(
    ["diff", "--name-status", "-z", "--no-renames", "--no-relative", "--no-ext-diff", ...safe],
    pathspecs,
  );
  const files = new Map<string, string>();
  for (let at = 0; at + 1 < records.length; at += 2)
    files.set(join(repository.root, records[at + 1] ?? ""), records[at] ?? "");
  return files;
}

/** Discards all tracked changes, and the untracked files that are in the revision's way. */
export function resetHard(git: Invocation, revision: string): Change[] {
  const all = git.repository.changes();
  const inTheWay =
    !isHead(revision) && all.some(({ untracked }) => untracked) ? differing(git, ["HEAD", revision], []) : undefined;
  const changes = all.filter((change) => isTracked(change) || inTheWay?.has(change.path));
  discard(git, changes);
  return changes;
}

/** Offers to put only the allowed files back as HEAD has them. */
export function offerDiscard(git: Invocation, changes: Change[]): void {
  git.offer((allowed) => {
    const kept = changes.filter(({ path }) => allowed(path));
    // A file that HEAD lacks is an error to a plain checkout.
    const mode = kept.some(({ added }) => added) ? ["--no-overlay"] : [];
    const pathspecs = kept.map(({ path }) => git.repository.pathspecOf(path));
    return kept.length > 0 ? ["checkout", ...mode, "HEAD", "--", ...pathspecs] : undefined;
  });
}
