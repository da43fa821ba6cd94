import { constants, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import type { Mode } from "@abreast/changes";
import { draftFile } from "@abreast/events-v3";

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
