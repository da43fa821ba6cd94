import { isUtf8 } from "node:buffer";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { contentOf, stampOf, statOf } from "../files.ts";
import { Repository } from "../repository.ts";
import type { SelectedFile, Selection } from "../selection.ts";
import { type PathStatus, readStatus, STATUS } from "../status.ts";
import { hasRealParents, makeParents, remove, removeAndPrune } from "./paths.ts";

// The index is HEAD's and the selected files are unstaged, so git works there as in a worktree of one's own.

/** Each batch is one step of the progress shown, and writes the whole index once. */
const BATCH = 10_000;

/** A path as git gave it, one character a byte, since a name need not be UTF-8. */
type RawPath = string;

interface Differences {
  untracked: RawPath[];
  tracked: RawPath[];
}

/** Makes the files outside the selection HEAD's, and names those that were not. */
export function restoreUnselected(
  root: string,
  selection: Selection,
  onProgress: (done: number, total: number) => void,
): string[] {
  const selected = new Set(selection.files.map(({ path }) => path));
  const isStray = (path: RawPath): boolean => !selected.has(decoded(path));

  const { untracked, tracked } = differences(root, selection.head);
  const strays = untracked.filter(isStray);
  const outdated = tracked.filter(isStray);
  for (const path of strays) removeRaw(root, path);
  for (let done = 0; done < outdated.length; done += BATCH) {
    onProgress(done, outdated.length);
    const input = Buffer.from(outdated.slice(done, done + BATCH).join("\0"), "latin1");
    new Repository(root).require(
      ["-c", "checkout.workers=0", "checkout-index", "--force", "--index", "-z", "--stdin"],
      { input },
    );
  }
  return [...strays, ...outdated];
}

/** Names the files that it wrote. One that is right already is not touched, so build caches hold. */
export function writeSelected(root: string, selection: Selection): string[] {
  const wrong = selection.files.filter((file) => !isWritten(root, file));
  for (const { path } of wrong) removeAndPrune(root, path);
  for (const file of wrong) write(root, file);
  return wrong.map(({ path }) => path);
}

/** The files, ignored ones aside, that are not HEAD's plus the selection. */
export function changedSources(root: string, selection: Selection): string[] {
  const selected = new Set(selection.files.map(({ path }) => path));
  const { untracked, tracked } = differences(root, selection.head);
  return [
    ...[...tracked, ...untracked].map(decoded).filter((path) => !selected.has(path)),
    ...selection.files.filter((file) => !isWritten(root, file)).map(({ path }) => path),
  ];
}

/** Changes whenever git writes the index. */
export function indexStamp(root: string): string {
  return stampOf(statOf(join(root, ".git/index")));
}

/** Drops an index that is damaged, or in which a command has told git to overlook files. */
export function checkIndex(root: string): void {
  const { ok, stdout } = new Repository(root).run(["ls-files", "-v", "-z"]);
  if (!ok || /(^|\0)[^H]/.test(stdout)) remove(join(root, ".git/index"));
}

/** Where the files differ from HEAD. It first makes the index HEAD's, if that has moved or something was staged. */
function differences(root: string, head: string | undefined): Differences {
  let entries = status(root);
  // Its ignore rules may cover a file that HEAD has just lost, and then git would not list it again.
  const dropped = entries.filter(({ added }) => added).map(({ path }) => path);
  if (entries.some(({ staged, added }) => staged || added)) {
    new Repository(root).require(["read-tree", ...(head ? ["--reset", head] : ["--empty"])]);
    entries = status(root);
  }
  const { untracked = [], tracked = [] } = Object.groupBy(entries, (entry) =>
    entry.untracked ? "untracked" : "tracked",
  );
  return {
    untracked: [...new Set([...dropped, ...untracked.map(({ path }) => path)])],
    tracked: tracked.map(({ path }) => path),
  };
}

/** With raw paths, from the root. */
function status(root: string): PathStatus[] {
  const { bytes } = new Repository(root).require(STATUS, { refreshes: true });
  return Array.from(readStatus(bytes.toString("latin1"), ""), ([path, state]) => ({ ...state, path: path.slice(1) }));
}

function decoded(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

function removeRaw(root: string, path: RawPath): void {
  const bytes = Buffer.from(path, "latin1");
  if (isUtf8(bytes)) removeAndPrune(root, bytes.toString());
  else remove(Buffer.concat([Buffer.from(`${root}/`), bytes]));
}

function isWritten(root: string, { path, content, mode }: SelectedFile): boolean {
  const stats = hasRealParents(root, path) ? statOf(join(root, path)) : undefined;
  // A folder may have taken a deleted file's place.
  if (!stats || !content) return !content && (!stats || stats.isDirectory());
  const actualMode = stats.isSymbolicLink() ? "120000" : stats.mode & 0o100 ? "100755" : "100644";
  return actualMode === mode && contentOf(join(root, path), stats)?.equals(content) === true;
}

function write(root: string, { path, content, mode }: SelectedFile): void {
  if (!content) return;
  makeParents(root, path);
  if (mode === "120000") symlinkSync(content, join(root, path));
  else writeFileSync(join(root, path), content, { mode: mode === "100755" ? 0o777 : 0o666 });
}
