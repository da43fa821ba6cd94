import type { Disk } from "./disk.ts";
import { StoreError } from "./errors.ts";
import { type Files, filesIn } from "./files.ts";
import { listLedger } from "./segments.ts";
import { systemDisk } from "./system-disk.ts";
import { createFile, ensureDirectory, replace } from "./writes.ts";

const FORMAT = 4;

/** Safe to repeat, also while hooks are running. */
export function initialiseStore(dir: string, disk: Disk = systemDisk): void {
  const files = filesIn(dir, disk);
  ensureDirectory(disk, dir);
  requireKnownFormat(files);
  for (const directory of [files.ready, files.ledger, files.intake]) ensureDirectory(disk, directory);
  createFile(disk, listLedger(files).active.path);
}

/**
 * Every writer begins here. An older version is raised, which stops the older release from writing. One that is missing
 * or unreadable is taken for ours, so that recording goes on.
 */
export function requireKnownFormat(files: Files): void {
  const version = storedFormat(files);
  if (version === undefined || version < FORMAT) replace(files.disk, files.format, Buffer.from(`${FORMAT}\n`));
  else if (version > FORMAT) throw new StoreError("NEWER_FORMAT", newerFormatMessage(files, version));
}

/** Why this release may not write here, if it may not. */
export function formatObjection(files: Files): string | undefined {
  const version = storedFormat(files) ?? FORMAT;
  return version > FORMAT ? newerFormatMessage(files, version) : undefined;
}

function storedFormat(files: Files): number | undefined {
  return Number.parseInt(files.disk.read(files.format)?.toString() ?? "", 10) || undefined;
}

function newerFormatMessage(files: Files, version: number): string {
  return `${files.root} is in format ${version}, newer than the format ${FORMAT} that this release of Abreast writes`;
}
