import { requireGit } from "../git.ts";
import type { SelectedFile } from "../selection.ts";

/** With more, it is quicker to list the whole tree, and the command line could be too long. */
export const MOST_PATHSPECS = 200;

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

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.mode === b?.mode && a?.id === b?.id;
}

/** Undefined for a submodule. */
export function fileMode(entry: Entry | undefined): SelectedFile["mode"] | undefined {
  return (["100644", "100755", "120000"] as const).find((mode) => mode === entry?.mode);
}

/** Stands for a commit that may not exist yet. The empty tree's id depends on the object format. */
export function treeOrEmpty(root: string, commit: string | undefined): string {
  return commit ?? requireGit(root, ["hash-object", "-t", "tree", "--stdin"], { input: "" }).stdout.trim();
}

export function changesBetween(root: string, from: string | undefined, to: string): EntryChange[] {
  return rawDiff(root, ["diff-tree", "-r", treeOrEmpty(root, from), to]).changes;
}

/** How the index differs from a commit. */
export function stagedChanges(root: string, commit: string | undefined) {
  const { changes, unmerged } = rawDiff(root, ["diff-index", "--cached", treeOrEmpty(root, commit)]);
  return { staged: new Map(changes.map((change) => [change.path, change])), unmerged };
}

function rawDiff(root: string, command: string[]): { changes: EntryChange[]; unmerged: string[] } {
  const { stdout } = requireGit(root, [...command, "--raw", "-z", "--no-renames", "--ignore-submodules=none", "--"]);
  const rows = [...stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w+)\0([^\0]*)\0/g)];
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

/** Sets each path to its `after`, in `index` or else the worktree's own. */
export function setEntries(root: string, changes: readonly EntryChange[], index?: string): void {
  const removed = changes.flatMap(({ path, after }) => (after ? [] : `${path}\0`));
  const set = changes.flatMap(({ path, after }) => (after ? `${after.mode} ${after.id}\t${path}\0` : []));
  const update = (args: string[], rows: string[]) =>
    rows.length > 0 && requireGit(root, ["update-index", "-z", ...args], { input: rows.join(""), index });
  update(["--force-remove", "--stdin"], removed);
  update(["--index-info"], set);
}

/** Looks up a revision's files by path. */
export function entriesOf(root: string, revision: string | undefined, paths: readonly string[]): Map<string, Entry> {
  if (!revision || paths.length === 0) return new Map();
  const wanted = new Set(paths);
  const only = paths.length > MOST_PATHSPECS ? [] : paths;
  const { stdout } = requireGit(root, ["--literal-pathspecs", "ls-tree", "-r", "-z", revision, "--", ...only]);
  return new Map(listedEntries(stdout).filter(([path]) => wanted.has(path)));
}

/** Reads the output of `git ls-tree -z`. */
export function listedEntries(listing: string): [path: string, entry: Entry][] {
  const rows = listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g);
  return Array.from(rows, ([, mode = "", id = "", path = ""]) => [path, { mode, id }]);
}
