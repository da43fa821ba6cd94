import type { Party } from "../claims/authors.ts";
import type { FileRef } from "../view.ts";

/** What a call puts at risk besides uncommitted lines. A function asks git, and is called only when a peer could be concerned. */
export type Hazard =
  | {
      kind: "history";
      worktree: string;
      uncertain?: true;
      /** The commits that a branch would lose. Undefined when git could not say. */
      commits(): CommitName[] | undefined;
    }
  | {
      kind: "commit";
      worktree: string;
      onCurrentBranch: boolean;
      /** How it would differ from HEAD, in the files that the call does not stage afresh. */
      changes(): BlobChange[];
    }
  | { kind: "kill" }
  | { kind: "dependencies"; worktree: string }
  /** From another worktree, it changes what is installed in this one. That lasts, whether or not a command is running. */
  | { kind: "borrowed_dependencies"; worktree: string }
  | { kind: "switch"; worktree: string; to?: string }
  /** `path` is for a message, and so starts from where the call runs. */
  | { kind: "lock" | "state" | "repository"; path: string }
  /** `exclude` is the pattern with which `git clean` would leave it. */
  | { kind: "wiring"; path: string; exclude: string }
  | { kind: "worktree"; worktree: string; path: string; exclude: string };

/** One way in which a call endangers one peer. */
export interface Danger {
  peer: Party["id"];
  /** `undo`: a commit takes back the peer's. `overwrite`: a write does. */
  kind: Exclude<Hazard["kind"], "commit"> | "undo" | "overwrite" | "branch" | "backup";
  files?: FileRef[];
  commits?: Pick<CommitName, "id" | "subject">[];
  /** The call may not reach all of the commits. */
  uncertain?: true;
  /** The peer is only inferred to have done it, or its command is only presumed to be running still. */
  inferred?: true;
  branch?: { from: string; to: string };
  path?: string;
  exclude?: string;
}

export interface CommitName {
  id: string;
  /** A hash of its author's date and its subject, which a rebase keeps. */
  key: string;
  subject: string;
}

/** Blob ids. A side on which there is no file is undefined. */
export interface BlobChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

export interface CommitDetails extends CommitName {
  parent: string | undefined;
  /** Against its parent. A merge has none. */
  changes: BlobChange[];
}

/** An entry of HEAD's reflog. */
export interface HeadMove {
  /** The marks before it and after it. */
  start: number;
  end: number;
  from: string | undefined;
  to: string;
  message: string;
}

/** What a decision may ask about commits. */
export interface History {
  /** Where HEAD's reflog ends. */
  mark(worktree: string): number;
  /** Oldest first. */
  movesSince(worktree: string, mark: number): HeadMove[];
  /** Those that git no longer has are left out. */
  details(worktree: string, ids: readonly string[]): CommitDetails[];
  /** The commits that `tip` reaches and none of `kept` does. Undefined when git could not say. */
  between(worktree: string, tip: string, kept: readonly string[]): CommitName[] | undefined;
  /** By id. */
  blobs(worktree: string, ids: readonly string[]): Map<string, string>;
}
