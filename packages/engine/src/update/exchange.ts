import { dlopen } from "bun:ffi";
import { linkSync, lstatSync, renameSync, rmSync, type Stats } from "node:fs";
import { codeOf } from "@abreast/events-v3";

// A rename destroys the file that it replaces, and that may be a save from a microsecond ago. These operations keep it.

/** A path in which each character stands for one byte, since a file's name need not be UTF-8. */
export type RawPath = string;

const IS_MACOS = process.platform === "darwin";
const AT_FDCWD = -100;
/** `RENAME_EXCHANGE` on Linux, and `RENAME_SWAP` on macOS. */
const EXCHANGE = 2;

let systemExchange: ((one: Buffer, other: Buffer) => boolean) | undefined;

export function rawPath(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

export function bytesOf(path: RawPath): Buffer {
  return Buffer.from(path, "latin1");
}

export function statAt(path: RawPath): Stats | undefined {
  try {
    return lstatSync(bytesOf(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function move(from: RawPath, to: RawPath): void {
  renameSync(bytesOf(from), bytesOf(to));
}

/** False if something is there already. */
export function moveUnlessTaken(from: RawPath, to: RawPath): boolean {
  if (tryLink(from, to)) rmSync(bytesOf(from));
  else if (statAt(to)) return false;
  else move(from, to);
  return true;
}

/** Gives each of two files the other's name. If this is cut short, `mendExchange` finishes or undoes it. */
export function exchange(staged: RawPath, path: RawPath): void {
  systemExchange ??= bindExchange();
  if (systemExchange(bytesOf(`${staged}\0`), bytesOf(`${path}\0`))) return;
  // Some file systems cannot do it in one step. With a link, the working file is at least never missing.
  if (!tryLink(path, `${staged}~`)) move(path, `${staged}~`);
  move(staged, path);
  move(`${staged}~`, staged);
}

export function mendExchange(staged: RawPath, path: RawPath): void {
  if (!statAt(`${staged}~`)) return;
  if (!statAt(staged)) move(`${staged}~`, staged);
  else if (!moveUnlessTaken(`${staged}~`, path)) rmSync(bytesOf(`${staged}~`));
}

/** Fails where the name is taken or the file system has no links. macOS would link to a symbolic link's target. */
function tryLink(from: RawPath, to: RawPath): boolean {
  if (IS_MACOS && statAt(from)?.isSymbolicLink()) return false;
  try {
    linkSync(bytesOf(from), bytesOf(to));
    return true;
  } catch {
    // The rename that follows meets the same obstacle, if it is a real one, and reports it.
    return false;
  }
}

function bindExchange(): (one: Buffer, other: Buffer) => boolean {
  try {
    if (IS_MACOS) {
      const { symbols } = dlopen("libSystem.B.dylib", { renamex_np: { args: ["ptr", "ptr", "u32"], returns: "i32" } });
      return (one, other) => symbols.renamex_np(one, other, EXCHANGE) === 0;
    }
    const args = ["i32", "ptr", "i32", "ptr", "u32"] as const;
    const { symbols } = dlopen("libc.so.6", { renameat2: { args, returns: "i32" } });
    return (one, other) => symbols.renameat2(AT_FDCWD, one, AT_FDCWD, other, EXCHANGE) === 0;
  } catch {
    // This C library has no such call, as musl and glibc before 2.28 have not.
    return () => false;
  }
}
