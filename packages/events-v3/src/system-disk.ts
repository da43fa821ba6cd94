import {
  closeSync,
  existsSync,
  fdatasyncSync,
  fstatSync,
  fsyncSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeSync,
} from "node:fs";
import type { Disk, Lock } from "./disk.ts";
import { codeOf } from "./errors.ts";
import { tryFlock } from "./flock.ts";
import { giveToDirectoryOwner, makePrivateDirectory } from "./private-file.ts";

const FILE_MODE = 0o600;
const LONGEST_PAUSE_MS = 8;

/** A directory where a file should be, or the reverse, is as good as nothing. */
const ABSENT = ["ENOENT", "ENOTDIR", "EISDIR"];

export const systemDisk: Disk = {
  read: (path, offset = 0, most = Number.POSITIVE_INFINITY) =>
    unlessAbsent(() => withFile(path, "r", (file) => readPart(file, offset, most))),
  size: (path) => unlessAbsent(() => statSync(path).size) ?? 0,
  exists: existsSync,
  list: (directory) => unlessAbsent(() => readdirSync(directory).sort()) ?? [],

  append(path, data) {
    withFile(path, "a", (file) => {
      for (let written = 0; written < data.length; ) written += writeSync(file, data, written);
    });
  },
  truncate: truncateSync,
  rename: renameSync,
  remove: (path) => rmSync(path, { recursive: true, force: true }),
  makeDirectory: makePrivateDirectory,

  flush: (path) => unlessAbsent(() => withFile(path, "r+", fdatasyncSync)),
  flushDirectory: (path) => withFile(path, "r", fsyncSync),

  lock: (path, deadline) => acquire(path, "a", deadline),
  lockExisting: (path) => unlessAbsent(() => acquire(path, "r", 0)),
};

/** Polls, because a blocking `flock` cannot be given a deadline. */
function acquire(path: string, flags: string, deadline: number): Lock | undefined {
  const file = open(path, flags);
  let held = false;
  try {
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs + 1, LONGEST_PAUSE_MS)) {
      held = tryFlock(file, path);
      if (held) return { release: () => closeSync(file) };
      const leftMs = deadline - Date.now();
      if (leftMs <= 0) return undefined;
      Bun.sleepSync(Math.min(pauseMs, leftMs));
    }
  } finally {
    if (!held) closeSync(file);
  }
}

function readPart(file: number, offset: number, most: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(most, fstatSync(file).size - offset)));
  let filled = 0;
  while (filled < bytes.length) {
    const count = readSync(file, bytes, filled, bytes.length - filled, offset + filled);
    if (count === 0) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

function open(path: string, flags: string): number {
  const file = openSync(path, flags, FILE_MODE);
  if (flags === "a") giveToDirectoryOwner(path);
  return file;
}

function withFile<R>(path: string, flags: string, use: (file: number) => R): R {
  const file = open(path, flags);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}

function unlessAbsent<R>(attempt: () => R): R | undefined {
  try {
    return attempt();
  } catch (error) {
    if (ABSENT.includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}
