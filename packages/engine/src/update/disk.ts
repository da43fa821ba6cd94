import { dlopen } from "bun:ffi";
import { closeSync, fsyncSync, linkSync, lstatSync, openSync, renameSync, rmSync, type Stats } from "node:fs";
import { codeOf } from "@abreast/events-v3";
import { bytesOfPath, type RawPath } from "@abreast/git";

// What an update asks of the file system. A plain rename destroys the file that it replaces, and that may be a save from a
// microsecond ago. The moves here keep it.

const IS_MACOS = process.platform === "darwin";
const AT_FDCWD = -100;
/** `RENAME_EXCHANGE` on Linux, and `RENAME_SWAP` on macOS. */
const EXCHANGE = 2;

/** A flush takes a millisecond or more, so for more files than this it is quicker to flush their whole file system. */
const MOST_SINGLE_FLUSHES = 200;

/** Calls of the C library. Each gives false if it failed, or if this system has no such call. */
interface SystemCalls {
  exchange(one: Buffer, other: Buffer): boolean;
  flushFileSystem(descriptor: number): boolean;
}

let bound: SystemCalls | undefined;

export function statAt(path: RawPath): Stats | undefined {
  try {
    return lstatSync(bytesOfPath(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function move(from: RawPath, to: RawPath): void {
  renameSync(bytesOfPath(from), bytesOfPath(to));
}

/** False if something is there already. */
export function moveUnlessTaken(from: RawPath, to: RawPath): boolean {
  if (tryLink(from, to)) rmSync(bytesOfPath(from));
  else if (statAt(to)) return false;
  else move(from, to);
  return true;
}

/** Gives each of two files the other's name. If this is cut short, `mendExchange` finishes or undoes it. */
export function exchange(staged: RawPath, path: RawPath): void {
  if (system().exchange(bytesOfPath(`${staged}\0`), bytesOfPath(`${path}\0`))) return;
  // Some file systems cannot do it in one step. With a link, the working file is at least never missing.
  if (!tryLink(path, `${staged}~`)) move(path, `${staged}~`);
  move(staged, path);
  move(`${staged}~`, staged);
}

export function mendExchange(staged: RawPath, path: RawPath): void {
  if (!statAt(`${staged}~`)) return;
  if (!statAt(staged)) move(`${staged}~`, staged);
  else if (!moveUnlessTaken(`${staged}~`, path)) rmSync(bytesOfPath(`${staged}~`));
}

/** Makes these files and folders durable. It passes over symbolic links, and what is absent. */
export function flushAll(paths: readonly RawPath[]): void {
  const flushedDevices = new Set<number>();
  const unique = new Set(paths);
  for (const path of unique) {
    const stats = statAt(path);
    if (!stats || stats.isSymbolicLink() || flushedDevices.has(stats.dev)) continue;
    const descriptor = openSync(bytesOfPath(path), "r");
    try {
      if (unique.size > MOST_SINGLE_FLUSHES && system().flushFileSystem(descriptor)) flushedDevices.add(stats.dev);
      else fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}

/** Fails where the name is taken or the file system has no links. macOS would link to a symbolic link's target. */
function tryLink(from: RawPath, to: RawPath): boolean {
  if (IS_MACOS && statAt(from)?.isSymbolicLink()) return false;
  try {
    linkSync(bytesOfPath(from), bytesOfPath(to));
    return true;
  } catch {
    // The rename that follows meets the same obstacle, if it is a real one, and reports it.
    return false;
  }
}

function system(): SystemCalls {
  bound ??= bindSystem();
  return bound;
}

function bindSystem(): SystemCalls {
  const none: SystemCalls = { exchange: () => false, flushFileSystem: () => false };
  try {
    if (IS_MACOS) {
      const { symbols } = dlopen("libSystem.B.dylib", { renamex_np: { args: ["ptr", "ptr", "u32"], returns: "i32" } });
      return { ...none, exchange: (one, other) => symbols.renamex_np(one, other, EXCHANGE) === 0 };
    }
    const { symbols } = dlopen("libc.so.6", {
      renameat2: { args: ["i32", "ptr", "i32", "ptr", "u32"], returns: "i32" },
      syncfs: { args: ["i32"], returns: "i32" },
    });
    return {
      exchange: (one, other) => symbols.renameat2(AT_FDCWD, one, AT_FDCWD, other, EXCHANGE) === 0,
      flushFileSystem: (descriptor) => symbols.syncfs(descriptor) === 0,
    };
  } catch {
    // This C library has no `renameat2`, as musl and glibc before 2.28 have not.
    return none;
  }
}
