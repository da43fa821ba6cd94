export const MAX_COMMAND_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;
/** Longer text, in a word, a file or a pipe, is unknown. */
export const MAX_TEXT_CHARS = 4 * 1024 * 1024;
/** One word that expands to more words than this is unknown. */
export const MAX_WORDS = 10_000;
/** A walk through a directory tree gives up past this many entries. */
export const MAX_WALK_ENTRIES = 100_000;
export const MAX_GIT_CHILDREN = 64;
/** The work that one analysis may do, in units of about one directory entry. */
export const MAX_WORK = 2_000_000;
export const WORK_PER_COMMAND = 50;
export const CHARS_PER_WORK = 32;

/** Unwinds an analysis that must not go on. */
export class Halt extends Error {
  constructor(readonly reason: "depth" | "work" | "writes") {
    super(`analysis halted: ${reason}`);
  }
}
