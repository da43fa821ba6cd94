import { join } from "node:path";
import type { Version } from "@abreast/changes";
import { contentOf, stampOf, statOf } from "../files.ts";
import { requireGit, runGit } from "../git.ts";
import type { SelectedFile } from "../selection.ts";
import { type Entry, type EntryChange, entriesOf, fileMode, sameEntry } from "./entries.ts";

// Between a working file and its blob stand the clean filter and line-end conversion, so git does all the hashing.

/** Stores files as `git add` would on top of `base`, and gives those that then differ from it. */
export function storeFiles(root: string, base: string | undefined, files: readonly SelectedFile[]): EntryChange[] {
  const paths = files.map(({ path }) => path);
  const entries = entriesOf(root, base, paths);
  const stored = storeWorkingFiles(root, files);
  return files.flatMap((file) => {
    const before = entries.get(file.path);
    const after = storeFile(root, file, before, stored.get(file.path));
    return sameEntry(before, after) ? [] : { path: file.path, before, after };
  });
}

export function storeFile(root: string, file: SelectedFile, before?: Entry, knownId?: string): Entry | undefined {
  const { path, content, mode } = file;
  if (!content) return undefined;
  if (mode === "120000") return { mode, id: storeBlob(root, content) };
  const id = knownId ?? storeBlob(root, content, path);
  return { mode, id: keepsCrlf(root, content, id, before) ? storeBlob(root, content) : id };
}

/** With a path, the content goes through that path's filters. */
function storeBlob(root: string, content: Buffer, path?: string): string {
  const filters = path === undefined ? "--no-filters" : `--path=${path}`;
  return requireGit(root, ["hash-object", "-w", "--stdin", filters], { input: content }).stdout.trim();
}

function readBlob(root: string, id: string): Buffer {
  return requireGit(root, ["cat-file", "blob", id]).bytes;
}

/** An entry's content as a checkout would write it. */
export function checkedOut(root: string, path: string, { mode, id }: Entry): Buffer {
  return mode === "120000"
    ? readBlob(root, id)
    : requireGit(root, ["cat-file", "--filters", `--path=${path}`, id]).bytes;
}

/** With line-end conversion, a blob has two working forms. This gives the one that is like the file as it is. */
export function withLineEndsOf(
  root: string,
  blob: { path: string; id: string },
  version: Version,
  like: Version,
): Version {
  const hasCrlf = like.text.includes("\r\n");
  if (hasCrlf === version.text.includes("\r\n")) return version;
  const text = version.text.replace(/\r?\n/g, hasCrlf ? "\r\n" : "\n");
  const { stdout } = runGit(root, ["hash-object", "--stdin", `--path=${blob.path}`], {
    input: Buffer.from(text, "latin1"),
  });
  return stdout.trim() === blob.id ? { ...version, text } : version;
}

/** Most files have one author, and so are on disk just as selected. One git stores all of those. */
function storeWorkingFiles(root: string, files: readonly SelectedFile[]): Map<string, string> {
  const onDisk = files.flatMap(({ path, content }) => {
    const stats = /^"|[\r\n]/.test(path) ? undefined : statOf(join(root, path));
    const isSame = stats?.isFile() && content && contentOf(join(root, path), stats)?.equals(content);
    return isSame ? { path, stamp: stampOf(stats) } : [];
  });
  const input = onDisk.map(({ path }) => `${path}\n`).join("");
  const ids = input ? runGit(root, ["hash-object", "-w", "--stdin-paths"], { input }).stdout.split("\n") : [];
  return new Map(
    onDisk.flatMap(({ path, stamp }, at) =>
      ids[at] && stampOf(statOf(join(root, path))) === stamp ? [[path, ids[at]]] : [],
    ),
  );
}

/** `git add` leaves CRLF in a file that was committed with it, where `hash-object` would change every line. */
function keepsCrlf(root: string, content: Buffer, id: string, before: Entry | undefined): boolean {
  if (!before || !fileMode(before) || !content.includes("\r\n")) return false;
  if (!readBlob(root, before.id).includes("\r\n")) return false;
  return readBlob(root, id).toString("latin1") === content.toString("latin1").replaceAll("\r\n", "\n");
}
