import type { PathStatus } from "@abreast/git/status";

export { clean, isTracked, readStatus, STASH_LIST, STATUS } from "@abreast/git/status";

/** How one file stands at some point of a command line. */
export interface WorkingState extends PathStatus {
  /** An earlier part of the line staged it by its name. */
  named?: boolean;
  /** Git did not answer, for this reason. The state then stands for anything at or under the path. */
  doubt?: string;
}

export function pathsOf(changes: readonly WorkingState[]): string[] {
  return changes.map(({ path }) => path);
}

export function inDoubt(path: string, doubt: string): WorkingState {
  return { path, staged: true, unstaged: true, untracked: true, conflicted: true, doubt };
}

/** What earlier parts of the command line have done to a repository, which git itself cannot tell us. */
export interface PendingState {
  /** The files that git has handled, and how many effects had been recorded by then. */
  changes: Map<string, { change: WorkingState; effects: number }>;
  /** The paths that git gave no answer about, each with the reason. */
  doubts: Map<string, string>;
  config: Map<string, string>;
  /** Stash entries made by the line, which are above those that git knows. */
  stashesPushed: number;
  /** The positions, among the entries that git knows, that the line has dropped. */
  stashesDropped: Set<number>;
}
