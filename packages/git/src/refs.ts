import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "./repository.ts";

/** Options for a git that fetches or moves a ref. By default it flushes neither, and a power cut leaves them empty. */
export const FLUSHING = ["-c", "core.fsync=loose-object,reference"];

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

/** A repository's refs, as git answers for them. head.ts has the answers that a hook needs without starting git. */
export class Refs {
  constructor(private readonly git: Repository) {}

  /** Undefined where the revision names no commit, as HEAD does before the first one. */
  resolve(revision: string): string | undefined {
    return this.git.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`])?.trim();
  }

  /** The full name of the branch that is checked out. Undefined while HEAD is detached. */
  current(): string | undefined {
    return this.git.ask(["symbolic-ref", "--quiet", "HEAD"])?.trim();
  }

  /** Gives each commit's successor its notes, as far as `notes.rewriteRef` asks for that. It may be done twice. */
  copyNotes(command: "rebase" | "amend", successors: readonly (readonly [old: string, next: string])[]): void {
    const input = successors.map((pair) => `${pair.join(" ")}\n`).join("");
    if (input) this.git.run([...FLUSHING, "notes", "copy", `--for-rewrite=${command}`], { input });
  }

  /** The git command that has stopped half-way in the worktree with this git directory, if any. */
  unfinishedCommand(gitDir: string): string | undefined {
    const input = OPERATIONS.flatMap(({ ref }) => (ref ? `${ref} ${ref}\n` : [])).join("");
    const refs = this.git.require(["cat-file", "--batch-check=%(rest)"], { input }).stdout.split("\n");
    return OPERATIONS.find(({ file, ref }) => (file ? existsSync(join(gitDir, file)) : ref && refs.includes(ref)))
      ?.command;
  }
}
