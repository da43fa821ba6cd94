import { posix } from "node:path";
import { type Entry, type EntryChange, MOST_PATHSPECS, readTreeListing } from "./entries.ts";
import { parentsOf, rawPath } from "./files.ts";
import type { Repository } from "./repository.ts";

const ROOT = ".";
const FOLDER = "040000";
const TYPES: Record<string, string> = { [FOLDER]: "tree", 160000: "commit" };

/** Each folder's entries, by name. A character stands for a byte, since the names beside ours need not be UTF-8. */
type Folders = Map<string, Map<string, Entry>>;

/**
 * The tree of `base` with those changes. Only the folders above a change are read and written, where an index would
 * cost as much as the repository is large. As in an index, a file takes the place of a folder, and the reverse.
 */
export function writeTree(git: Repository, base: string | undefined, changes: readonly EntryChange[]): string {
  const folders = readFolders(git, base, new Set(changes.flatMap(({ path }) => parentsOf(path))));
  const put = (path: string, entry: Entry | undefined, kind: "file" | "folder"): void => {
    const [entries, name] = [folders.get(posix.dirname(path)), posix.basename(path)];
    if (entry) entries?.set(name, entry);
    else if ((entries?.get(name)?.mode === FOLDER) === (kind === "folder")) entries?.delete(name);
  };
  for (const { path, after } of changes) put(rawPath(path), after, "file");

  const files = new Set(changes.flatMap(({ path, after }) => (after ? rawPath(path) : [])));
  const below = [...folders].filter(([path]) => path !== ROOT && !files.has(path));
  const levels = Map.groupBy(below, ([path]) => path.split("/").length);
  for (const [, level] of [...levels].sort(([a], [b]) => b - a)) {
    const ids = makeTrees(
      git,
      level.map(([, entries]) => entries),
    );
    for (const [at, [path, entries]] of level.entries()) {
      put(path, entries.size > 0 ? { mode: FOLDER, id: `${ids[at]}` } : undefined, "folder");
    }
  }
  return `${makeTrees(git, [folders.get(ROOT) ?? new Map()])[0]}`;
}

function readFolders(git: Repository, base: string | undefined, paths: ReadonlySet<string>): Folders {
  const folders: Folders = new Map([ROOT, ...paths].map((path) => [rawPath(path), new Map()]));
  if (!base) return folders;
  const only = paths.size > MOST_PATHSPECS ? ["-r", base] : [base, "--", ROOT, ...[...paths].map((path) => `${path}/`)];
  const listing = git.require(["--literal-pathspecs", "ls-tree", "-t", "-z", ...only]).bytes.toString("latin1");
  for (const [path, entry] of readTreeListing(listing))
    folders.get(posix.dirname(path))?.set(posix.basename(path), entry);
  return folders;
}

/** `--missing`, or a partial clone would fetch every file that is beside a change. */
function makeTrees(git: Repository, trees: readonly Map<string, Entry>[]): string[] {
  const row = ([name, { mode, id }]: [string, Entry]): string => `${mode} ${TYPES[mode] ?? "blob"} ${id}\t${name}\0`;
  const input = Buffer.from(trees.map((entries) => `${[...entries].map(row).join("")}\0`).join(""), "latin1");
  return git.require(["mktree", "-z", "--batch", "--missing"], { input }).stdout.split("\n");
}
