// Hooks that never load the rest of the guard read this, so it imports nothing.

/** How one file stands, in the terms of `git status`. */
export interface FileState {
  path: string;
  /** The index differs from HEAD. */
  staged: boolean;
  /** The file differs from the index. */
  unstaged: boolean;
  untracked: boolean;
  ignored?: boolean;
  /** An ignored folder, or a nested repository, which git lists in place of its files. */
  folder?: boolean;
  /** It is in the index and not in HEAD. */
  added?: boolean;
  /** It is gone from the working tree. */
  deleted?: boolean;
  conflicted?: boolean;
  /** An earlier part of the line staged it by its name. */
  named?: boolean;
  /** Git did not answer, for this reason. The state then stands for anything at or under the path. */
  doubt?: string;
}

export const STATUS = [
  "status",
  "--porcelain",
  "-z",
  "--untracked-files=all",
  "--no-renames",
  "--ignore-submodules=dirty",
];

export const STASH_LIST = ["stash", "list", "--no-show-signature", "--format=%H"];

export function readStatus(status: string, root: string): Map<string, FileState> {
  const changes = new Map<string, FileState>();
  for (const record of status.split("\0")) {
    if (record === "") continue;
    const folder = record.endsWith("/");
    const path = `${root}/${record.slice("XY ".length, folder ? -1 : undefined)}`;
    const letters = record.slice(0, 2);
    if (letters === "??" || letters === "!!") {
      // After `git rm --cached` a file has two records.
      changes.set(path, {
        ...(changes.get(path) ?? clean(path)),
        folder,
        untracked: letters === "??",
        ignored: letters === "!!",
      });
      continue;
    }
    changes.set(path, {
      path,
      staged: !letters.startsWith(" "),
      unstaged: !letters.endsWith(" "),
      untracked: false,
      added: letters.includes("A"),
      deleted: letters.includes("D"),
      conflicted: /U|AA|DD/.test(letters),
    });
  }
  return changes;
}

export function pathsOf(changes: readonly FileState[]): string[] {
  return changes.map(({ path }) => path);
}

export function isTracked({ staged, unstaged }: FileState): boolean {
  return staged || unstaged;
}

export function clean(path: string): FileState {
  return { path, staged: false, unstaged: false, untracked: false };
}

export function inDoubt(path: string, doubt: string): FileState {
  return { path, staged: true, unstaged: true, untracked: true, conflicted: true, doubt };
}
