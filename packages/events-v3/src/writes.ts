import type { Disk } from "./disk.ts";
import { randomPart } from "./ids.ts";
import { encodeRow, isWholeRow } from "./rows.ts";

export const DRAFT_SUFFIX = ".tmp";
const NOTHING = new Uint8Array();

export function createFile(disk: Disk, path: string): void {
  disk.append(path, NOTHING);
}

export function ensureDirectory(disk: Disk, path: string): void {
  if (disk.exists(path)) return;
  disk.makeDirectory(path);
  disk.flushDirectory(parentOf(path));
}

/** Readers see the old content or the new. After a power cut the file may hold either, or junk. */
export function replace(disk: Disk, path: string, data: Uint8Array): void {
  throughDraft(disk, path, (draft) => disk.append(draft, data));
}

/** After a power cut too the file holds the old content or the new, and only the new once this returns. */
export function replaceDurably(disk: Disk, path: string, data: Uint8Array): void {
  throughDraft(disk, path, (draft) => {
    disk.append(draft, data);
    disk.flush(draft);
  });
  disk.flushDirectory(parentOf(path));
}

/** Runs `write`, which appends to a file of `length` bytes, and takes back what it wrote if it fails. */
export function undoingFailure(disk: Disk, path: string, length: number, write: () => void): void {
  try {
    write();
  } catch (error) {
    if (disk.exists(path)) disk.truncate(path, length);
    throw error;
  }
}

/** A record is a file of one checksummed row. */
export function encodeRecord(record: object): Buffer {
  return Buffer.from(`${encodeRow(JSON.stringify(record))}\n`);
}

/** Undefined if the file is absent or damaged. */
export function readRecord<T>(disk: Disk, path: string): T | undefined {
  return decodeRecord(disk.read(path));
}

export function decodeRecord<T>(line: Buffer | undefined): T | undefined {
  const row = line?.subarray(0, -1);
  // Not `decodeRow`: a record can be large, and cutting the checksum off would copy it.
  if (!row || !isWholeRow(row)) return undefined;
  const { crc: _, ...record } = JSON.parse(row.toString());
  return record;
}

function throughDraft(disk: Disk, path: string, write: (draft: string) => void): void {
  const draft = `${path}.${randomPart()}${DRAFT_SUFFIX}`;
  try {
    write(draft);
    disk.rename(draft, path);
  } catch (error) {
    disk.remove(draft);
    throw error;
  }
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}
