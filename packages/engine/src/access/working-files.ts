import { constants, type Stats } from "node:fs";
import type { Mode, Version } from "@abreast/changes";
import type { FileRef, Reading, View } from "@abreast/coord";
import { ABSENT, messageOf } from "@abreast/events-v3";
import {
  blobId,
  type Checkout,
  contentOf,
  type Spelling,
  spellingIn,
  stampOf,
  statOf,
  type Worktree,
  worktreeNamed,
} from "@abreast/git";
import { claimedIn } from "../places.ts";

/** A larger file is guarded, but its content is not kept. */
export const MOST_BYTES_A_FILE = 10 * 1024 * 1024;
/** A larger file has one author as a whole. */
const MOST_BYTES_BY_LINE = 1024 * 1024;
/** Once a process has read this much, it reads only what is small enough to be somebody's writing. */
const MOST_BYTES_IN_ALL = 128 * 1024 * 1024;
const SMALL_BYTES = 64 * 1024;

/** The files of all the checkout's worktrees. */
export class WorkingFiles {
  /** The paths that an update has just written, which are the names of their files before any claim says so. */
  readonly written = new Set<string>();
  private readonly worktrees = new Map<string, Worktree | undefined>();
  private readonly readings = new Map<string, Reading>();
  private bytesRead = 0;

  constructor(
    private readonly checkout: Checkout,
    private readonly view: () => View | undefined,
    private readonly onFailure: (problem: string) => void,
  ) {}

  /** Undefined once it has been removed. */
  worktree(name: string): Worktree | undefined {
    if (!this.worktrees.has(name)) this.worktrees.set(name, worktreeNamed(this.checkout, name));
    return this.worktrees.get(name);
  }

  /** Undefined once its worktree has been removed. */
  pathOf({ worktree, path }: FileRef): string | undefined {
    const root = this.worktree(worktree)?.root;
    return root && `${root}/${path}`;
  }

  /** A folder in a file's place is no file. */
  stat(file: FileRef): Stats | undefined {
    const path = this.pathOf(file);
    const stats = path ? statOf(path) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
    // After `git mv a.ts A.ts` on macOS, the old name still leads to the file.
    return this.nameOf(file) === file.path ? stats : undefined;
  }

  spelling(worktree: string): Spelling {
    return spellingIn(this.worktree(worktree)?.root ?? "");
  }

  /** The one name of the file that this path leads to. */
  nameOf({ worktree, path }: FileRef): string {
    const isKnown = (name: string): boolean => this.written.has(name) || claimedIn(this.view(), worktree)(name);
    return this.spelling(worktree).nameOf(path, isKnown);
  }

  read(file: FileRef): Reading {
    const [path, stats] = [this.pathOf(file), this.stat(file)];
    if (!path || !stats) return { state: { stamp: ABSENT }, version: undefined, permissions: 0 };
    const stamp = stampOf(stats);
    const known = this.readings.get(path);
    if (known?.state.stamp === stamp) return known;

    const content = this.contentOf(path, stats);
    const mode = modeOf(stats.mode);
    const { version, digest } = content
      ? versionOf(content, mode)
      : { version: standIn(stamp, mode), digest: undefined };
    const unread = (!content && stats.size <= MOST_BYTES_A_FILE) || undefined;
    const reading = { state: { stamp, digest }, version, content, permissions: stats.mode, unread };
    this.readings.set(path, reading);
    return reading;
  }

  /** A file that cannot be read, such as a container's, can still be guarded. It only gets no copy. */
  private contentOf(path: string, stats: Stats): Buffer | undefined {
    if (stats.size > (this.bytesRead < MOST_BYTES_IN_ALL ? MOST_BYTES_A_FILE : SMALL_BYTES)) return undefined;
    this.bytesRead += stats.size;
    try {
      return contentOf(path, stats);
    } catch (error) {
      return void this.onFailure(`no copy could be kept: ${messageOf(error)}`);
    }
  }
}

/** The text of a binary or large file's version only stands for its content, which its step keeps apart. */
export function versionOf(content: Buffer, mode: Mode): { version: Version; digest: string } {
  const digest = blobId(content);
  const isText = content.length <= MOST_BYTES_BY_LINE && !content.includes(0);
  return { version: isText ? { text: content.toString("latin1"), mode } : standIn(digest, mode), digest };
}

/** Git's mode for a file with this one from `stat`. */
export function modeOf(bits: number): Mode {
  if ((bits & constants.S_IFMT) === constants.S_IFLNK) return "120000";
  return bits & constants.S_IXUSR ? "100755" : "100644";
}

export function standIn(name: string, mode: Mode): Version {
  return { text: `\0${name}`, mode };
}
