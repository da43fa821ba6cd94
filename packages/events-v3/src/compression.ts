import { NEWLINE } from "./rows.ts";

/** Frames are compressed apart, so that a flipped byte costs one frame's rows and not the segment's. */
const FRAME_BYTES = 128 * 1024;
const FRAME_MAGIC = [0x28, 0xb5, 0x2f, 0xfd];

export interface Decompressed {
  bytes: Buffer;
  /** The parts of the compressed file that gave nothing. */
  unreadable: { offset: number; bytes: Buffer }[];
}

export function compress(bytes: Buffer): Buffer {
  const frames: Buffer[] = [];
  let start = 0;
  do {
    const end = bytes.indexOf(NEWLINE, start + FRAME_BYTES) + 1 || bytes.length;
    frames.push(Bun.zstdCompressSync(bytes.subarray(start, end)));
    start = end;
  } while (start < bytes.length);
  return Buffer.concat(frames);
}

export function decompress(file: Buffer): Decompressed {
  const all = tryFrames(file);
  if (all) return { bytes: all, unreadable: [] };

  const magic = Buffer.from(FRAME_MAGIC);
  const readable: Buffer[] = [];
  const unreadable: Decompressed["unreadable"] = [];
  let offset = 0;
  do {
    const next = file.indexOf(magic, offset + 1);
    const frame = file.subarray(offset, next < 0 ? file.length : next);
    const content = tryFrames(frame);
    if (content) readable.push(content);
    else unreadable.push({ offset, bytes: frame });
    offset += frame.length;
  } while (offset < file.length);
  return { bytes: Buffer.concat(readable), unreadable };
}

function tryFrames(frames: Buffer): Buffer | undefined {
  try {
    return frames.length > 0 ? Bun.zstdDecompressSync(frames) : undefined;
  } catch {
    // The caller reports the place. zstd's reason adds nothing that a person could act on.
    return undefined;
  }
}
