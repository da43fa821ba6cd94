import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import { CliError, messageOf, realPath, remedyFor } from "@abreast/checkout";

/** One step of `init` or `deinit`. All are worked out before any is made, so a bad file leaves nothing half done. */
export type Change =
  | Write
  | { kind: "remove"; path: string }
  | { kind: "move"; path: string; from: string }
  | { kind: "folder"; path: string };

interface Write {
  kind: "write";
  path: string;
  content: string | Uint8Array;
  /** Left out, a file keeps the mode that it has. */
  mode?: number;
}

/** Writes through a symbolic link, so that the link stays one. */
export function write(path: string, content: string | Uint8Array): Write {
  return { kind: "write", path: targetOf(path), content };
}

export function remove(path: string): Change {
  return { kind: "remove", path: targetOf(path) };
}

/** Where a path really leads, even through a link whose target does not exist yet. */
export function targetOf(path: string): string {
  const real = realPath(path);
  const dangles = fs.statSync(real, { throwIfNoEntry: false }) === undefined && isLink(real);
  return dangles ? targetOf(resolve(dirname(real), fs.readlinkSync(real))) : real;
}

export function isLink(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** A file's bytes, one character each, so that it comes back unharmed whatever its encoding. */
export function readBytes(path: string): string | undefined {
  return fs.existsSync(path) ? fs.readFileSync(path, "latin1") : undefined;
}

export function writeBytes(path: string, bytes: string): Write {
  return write(path, Buffer.from(bytes, "latin1"));
}

/** The files and directories that these changes would create. */
export function createdBy(changes: readonly Change[]): string[] {
  const missing = (path: string): string[] => (fs.existsSync(path) ? [] : [path, ...missing(dirname(path))]);
  return changes.flatMap(({ kind, path }) => (kind === "write" || kind === "folder" ? missing(path) : []));
}

/** Drafts every file, runs `beforeCommit`, and only then renames: a full or read-only disk stops it with no trace. */
export function applyChanges(changes: readonly Change[], beforeCommit?: () => void): void {
  const created = createdBy(changes);
  const drafts: string[] = [];
  try {
    for (const change of changes) prepare(change, drafts);
    beforeCommit?.();
    for (const change of changes) commit(change);
  } catch (error) {
    for (const draft of drafts.filter(fs.existsSync)) fs.rmSync(draft);
    removeEmptyFolders(created);
    throw error;
  }
}

export function removeEmptyFolders(paths: readonly string[]): void {
  for (const path of paths.toSorted((a, b) => b.length - a.length)) {
    const isFolder = fs.existsSync(path) && fs.lstatSync(path).isDirectory();
    if (isFolder && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
  }
}

function prepare(change: Change, drafts: string[]): void {
  try {
    if (change.kind === "folder") fs.mkdirSync(change.path, { recursive: true });
    else if (change.kind === "write") draft(change, drafts);
    else fs.accessSync(dirname(change.path), fs.constants.W_OK);
  } catch (error) {
    const remedy = remedyFor(error) ?? "Clear what is in the way, and try again.";
    throw new CliError(`Cannot write ${change.path}: ${messageOf(error)}`, remedy);
  }
}

function draft({ path, content, mode }: Write, drafts: string[]): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  const finalMode = mode ?? existing?.mode;
  drafts.push(draftOf(path));
  fs.writeFileSync(draftOf(path), content, { mode: finalMode, flush: true });
  // The umask has had its say in the line above.
  if (finalMode !== undefined) fs.chmodSync(draftOf(path), finalMode);
}

function commit(change: Change): void {
  if (change.kind === "write") fs.renameSync(draftOf(change.path), change.path);
  else if (change.kind === "move") fs.renameSync(change.from, change.path);
  else if (change.kind === "remove") fs.rmSync(change.path, { force: true });
}

function draftOf(path: string): string {
  return `${path}.abreast-${process.pid}`;
}
