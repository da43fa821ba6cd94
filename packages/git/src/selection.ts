import type { EntryChange } from "./entries.ts";

/** HEAD with some authors' changes, and nobody else's. */
export interface Selection {
  /** Undefined on a branch that has no commit yet. */
  head: string | undefined;
  /** The files that differ from HEAD. */
  files: SelectedFile[];
  /** The submodules that do. */
  submodules?: readonly EntryChange[] | undefined;
}

export interface SelectedFile {
  /** From the worktree's root. */
  path: string;
  /** As it would be in the working tree, before git's clean filters. Undefined for a deletion. */
  content: Buffer | undefined;
  mode: "100644" | "100755" | "120000";
}
