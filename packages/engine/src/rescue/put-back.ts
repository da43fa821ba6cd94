import { constants, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { Mode } from "@abreast/changes";
import { draftFile } from "@abreast/events-v3";
import { blobId, contentOf, statOf } from "@abreast/git";
import { quotedPath } from "@abreast/render";
import { CliError } from "../errors.ts";
import { type Copies, type Copy, contentOfCopy, type Label } from "./copies.ts";

/** Writes a copy back to `path`, having first saved in `copies` whatever is there, however large. */
export function putBack(copy: Copy, path: string, copies: Copies): void {
  const content = contentOfCopy(copy);
  if (!content) {
    throw new CliError(`That copy of ${quotedPath(copy.file.path)} is damaged.`, "Choose another: see agents restore.");
  }
  keepCopy(copies, { file: copy.file, reason: "replaced" }, path);
  writeWorkingFile(path, content, copy.mode);
}

/** Saves what is at `path` now, however large. */
export function keepCopy(copies: Copies, label: Omit<Label, "mode">, path: string): void {
  const stats = statOf(path);
  const content = stats && contentOf(path, stats);
  if (stats && content) copies.save({ ...label, mode: stats.mode }, content, blobId(content));
}

/** `mode` is as `stat` gives it. A kill leaves the old file or the new one. */
export function writeWorkingFile(path: string, content: Buffer, mode: number): void {
  mkdirSync(dirname(path), { recursive: true });
  if ((mode & constants.S_IFMT) === constants.S_IFLNK) {
    rmSync(path, { force: true });
    symlinkSync(content, path);
  } else {
    draftFile(path, content, { mode: mode & 0o777, flush: true }).commit();
  }
}

/** The permissions that the file had, as far as git's mode allows. */
export function permissionsFor(mode: Mode, before: number): number {
  if (mode === "120000") return constants.S_IFLNK;
  const plain = ((before & constants.S_IFMT) === constants.S_IFREG ? before : ~process.umask()) & 0o666;
  return mode === "100755" ? plain | ((plain & 0o444) >> 2) : plain;
}
