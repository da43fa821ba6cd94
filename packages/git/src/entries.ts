/** With more, it is quicker to list the whole tree, and the command line could be too long. */
export const MOST_PATHSPECS = 200;

/** Has a diff command print what `readRawDiff` reads. */
export const RAW_DIFF = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/** A file as a tree or the index holds it. */
export interface Entry {
  mode: string;
  id: string;
}

/** One path in two versions. A side is undefined where it has no such file. */
export interface EntryChange {
  path: string;
  before?: Entry | undefined;
  after?: Entry | undefined;
}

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

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.mode === b?.mode && a?.id === b?.id;
}

/** Undefined for a submodule. */
export function fileMode(entry: Entry | undefined): SelectedFile["mode"] | undefined {
  return (["100644", "100755", "120000"] as const).find((mode) => mode === entry?.mode);
}

export function readRawDiff(output: string): { changes: EntryChange[]; unmerged: string[] } {
  const rows = [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w+)\0([^\0]*)\0/g)];
  const entry = (mode = "", id = "") => (Number(mode) === 0 ? undefined : { mode, id });
  return {
    changes: rows.map(([, oldMode, newMode, oldId, newId, , path = ""]) => ({
      path,
      before: entry(oldMode, oldId),
      after: entry(newMode, newId),
    })),
    unmerged: rows.flatMap(([, , , , , status, path = ""]) => (status === "U" ? path : [])),
  };
}

/** Reads the output of `git ls-tree -z`. An entry has its size if `-l` was given. */
export function readTreeListing(listing: string): [path: string, entry: Entry & { size?: number }][] {
  return Array.from(
    listing.matchAll(/(\d+) \w+ (\w+)(?: +([\d-]+))?\t([^\0]*)\0/g),
    ([, mode = "", id = "", size, path = ""]) => [path, size ? { mode, id, size: Number(size) } : { mode, id }],
  );
}
