import { chmodSync, constants, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { quotedPath } from "@abreast/render";
import { CliError } from "../errors.ts";
import { blobId, contentOf, statOf } from "../files.ts";
import { type Copies, type Copy, contentOfCopy } from "./copies.ts";

/** Writes a copy back to `path`, having first saved in `copies` whatever is there, however large. */
export function putBack(copy: Copy, path: string, copies: Copies): void {
  const content = contentOfCopy(copy);
  if (!content) {
    throw new CliError(`That copy of ${quotedPath(copy.file.path)} is damaged.`, "Choose another: see agents restore.");
  }
  const stats = statOf(path);
  const present = stats && contentOf(path, stats);
  if (stats && present)
    copies.save({ file: copy.file, reason: "replaced", mode: stats.mode }, present, blobId(present));

  const isLink = (copy.mode & constants.S_IFMT) === constants.S_IFLNK;
  mkdirSync(dirname(path), { recursive: true });
  if (isLink || stats?.isSymbolicLink()) rmSync(path, { force: true });
  if (isLink) {
    symlinkSync(content, path);
  } else {
    writeFileSync(path, content, { flush: true });
    chmodSync(path, copy.mode & 0o777);
  }
}
