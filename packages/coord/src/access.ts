import type { Version, Weave } from "@abreast/changes";
import type { FileState, Origin, Process } from "@abreast/events-v3";
import type { History } from "./hazards/hazard.ts";
import type { OpenUpdate } from "./updates.ts";
import type { FileRef } from "./view.ts";

/** The stamp of a file that does not exist. */
export const ABSENT = "absent";

/** `unknown`: git could not say. */
export type FileStatus = "clean" | "changed" | "untracked" | "ignored" | "unknown";

/** A worktree or, with `repository`, a nested repository or submodule in it. */
export interface RepositoryRef {
  worktree: string;
  repository?: string;
}

/** What a decision may ask of the checkout and the machine. No question changes anything. */
export interface CheckoutAccess {
  /** Changes whenever the file does. */
  stamp(file: FileRef): string;
  /** In epoch milliseconds. Undefined when there is no file. */
  changedAt(file: FileRef): number | undefined;
  isFolder(place: FileRef): boolean;
  read(file: FileRef): Reading;
  /** What the file would read as, with this content. */
  versionOf(content: Buffer, like: Version | undefined): { version: Version; digest: string };

  /** Asks git about all the files at once. Unless asked `withIgnored`, it may call an ignored file clean. */
  statuses(files: readonly FileRef[], options?: { withIgnored: boolean }): (file: FileRef) => FileStatus;
  /** Those that are likeliest to be somebody's writing, and not a build's, come first. */
  uncommitted(worktree: string): FileRef[];
  hasWorktree(name: string): boolean;
  repositoryOf(file: FileRef): string | undefined;
  /** Empty on a branch with no commit. Undefined when git cannot say. */
  headOf(repository: RepositoryRef): string | undefined;
  /** Paths from the worktree's root. Undefined when git cannot say. */
  changedBetween(repository: RepositoryRef, from: string, to: string): Set<string> | undefined;
  /** HEAD's versions, by `fileKey`, as they would be in the working tree. A file that git cannot tell of is left out. */
  headVersions(files: readonly FileRef[]): Map<string, Version | undefined>;
  /** The file's versions in the last commits, on any branch, that `base` does not have. */
  committedVersions(file: FileRef, base: string | undefined): (Version | undefined)[];
  /** Newest first. */
  stashes(): string[];
  readonly history: History;
  updates(): OpenUpdate[];

  /** Undefined when it is missing or damaged. */
  record(id: string): AuthorRecord | undefined;
  /** Newest first. */
  removals(file: FileRef): Removal[];
  filesWithRemovals(): FileRef[];
  rescueCopy(file: FileRef, digest: string): Version | undefined;

  /** False only when the process is known to be gone. */
  mayBeRunning(process: Process): boolean;
  origin(): Origin;
}

/** A file as it is now. */
export interface Reading {
  state: FileState;
  /** Undefined when there is no file. The text of a large one only stands for its content. */
  version: Version | undefined;
  /** Undefined when it is too large for a rescue copy. */
  content?: Buffer;
  permissions: number;
  /** It could not be read this time, so nothing is known of what has changed in it. */
  unread?: true;
}

/** Who wrote which line of a file. */
export interface AuthorRecord {
  weave: Weave;
  /** How the digests of its earlier versions begin, by which a return to one is known. */
  versions: string[];
}

/** A step in which changes left a file. It is kept so that it can be undone, and so that they keep their authors if they come back. */
export interface Removal {
  id: string;
  file: FileRef;
  /** `replaced`: on purpose, with nothing to mend. `undone`: the changes are back. */
  reason: "lost" | "discarded" | "replaced" | "committed" | "undone";
  authors: string[];
  by?: string;
  at: number;
  /** The rescue copy of the file before. */
  digest?: string;
  before: Weave;
  after: Weave;
}

type CopyReason = "held" | "found" | "discarded" | "lost" | "replaced";

/** What must be on disk before a decision's events are. */
export type Save =
  | { kind: "record"; id: string; json: string }
  | { kind: "removal"; removal: Removal }
  | { kind: "copy"; file: FileRef; reason: CopyReason; owner?: string; reading: Reading }
  | { kind: "label"; file: FileRef; digest: string; reason: CopyReason; owner?: string };
