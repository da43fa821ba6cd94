import type { Disk } from "./disk.ts";

/** Enough to take in the checksum that closes a row. */
const ANCHOR_BYTES = 16;

/** A place in a file. `anchor` is the bytes before it, which differ once the file is cut, replaced or shifted. */
export interface Position {
  offset: number;
  anchor: string;
}

export const START: Position = { offset: 0, anchor: "" };

export function advance(position: Position, bytes: Buffer): Position {
  const last = bytes.toString("latin1", Math.max(0, bytes.length - ANCHOR_BYTES));
  return { offset: position.offset + bytes.length, anchor: (position.anchor + last).slice(-ANCHOR_BYTES) };
}

/** What follows `position`, or undefined if the file is absent or the position no longer holds. */
export function readAfter(disk: Disk, path: string, { offset, anchor }: Position): Buffer | undefined {
  const bytes = disk.read(path, offset - anchor.length);
  return bytes?.toString("latin1", 0, anchor.length) === anchor ? bytes.subarray(anchor.length) : undefined;
}
