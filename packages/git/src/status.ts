// Hooks that never load the rest of the guard read this, so it imports nothing.

/** How one file stands, in the terms of `git status`. */
export interface PathStatus {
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

export function readStatus(status: string, root: string): Map<string, PathStatus> {
  const changes = new Map<string, PathStatus>();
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

export function isTracked({ staged, unstaged }: PathStatus): boolean {
  return staged || unstaged;
}

export function clean(path: string): PathStatus {
  return { path, staged: false, unstaged: false, untracked: false };
}
