import { existsSync } from "node:fs";
import { join } from "node:path";
import { CliError } from "../errors.ts";
import { askGit, requireGit } from "../git.ts";
import type { Worktree } from "../locate.ts";

/** What git leaves while an operation is unfinished: a file of its own, or a ref, which need not be a file. */
const OPERATIONS = [
  { command: "am", file: "rebase-apply/applying" },
  { command: "rebase", file: "rebase-apply" },
  { command: "rebase", file: "rebase-merge" },
  { command: "merge", file: "MERGE_HEAD" },
  { command: "cherry-pick", ref: "CHERRY_PICK_HEAD" },
  { command: "revert", ref: "REVERT_HEAD" },
  { command: "cherry-pick or revert", file: "sequencer" },
];

/** Undefined where the revision names nothing, as HEAD does before the first commit. */
export function resolveCommit(root: string, revision: string): string | undefined {
  return askGit(root, ["rev-parse", "--quiet", "--verify", `${revision}^{commit}`])?.trim();
}

/** The full name of the branch that is checked out. Undefined while HEAD is detached. */
export function headRef(root: string): string | undefined {
  return askGit(root, ["symbolic-ref", "--quiet", "HEAD"])?.trim();
}

/** `why` says what would go wrong if HEAD moved now. */
export function requireNoOperation({ root, gitDir }: Worktree, why: string): void {
  const input = OPERATIONS.flatMap(({ ref }) => (ref ? `${ref} ${ref}\n` : [])).join("");
  const refs = requireGit(root, ["cat-file", "--batch-check=%(rest)"], { input }).stdout.split("\n");
  const found = OPERATIONS.find(({ file, ref }) => (file ? existsSync(join(gitDir, file)) : ref && refs.includes(ref)));
  if (!found) return;
  throw new CliError(
    `A git ${found.command} is in progress, and ${why}. Nothing was changed.`,
    "Try again when whoever started it has finished it; git status says what is left.",
  );
}
