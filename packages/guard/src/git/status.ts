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
