export const MAX_COMMAND_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;
/** Longer text, in a word, a file or a pipe, is unknown. */
export const MAX_TEXT_CHARS = 4 * 1024 * 1024;
/** One word that expands to more words than this is unknown. */
export const MAX_WORDS = 10_000;
/** A command that reaches more directory entries than this is followed for the uncommitted files alone. */
export const MAX_ENTRIES = 5_000;
export const MAX_GIT_CHILDREN = 64;
/** Well under what the kernel lets a child be given. */
export const MAX_GIT_ARGUMENT_CHARS = 100_000;
/** The work that one analysis may do, in units of about one directory entry. */
export const MAX_WORK = 2_000_000;
export const WORK_PER_COMMAND = 50;
export const CHARS_PER_WORK = 32;

/** Why a command could not be followed to the end, as an agent is told it. */
export const LIMITS = {
  length: "the command is longer than 1 MiB",
  depth: `the command nests more than ${MAX_DEPTH} levels deep`,
  work: "the command has too many steps to follow",
  text: "the command uses more text than can be followed",
  time: "time ran out",
  questions: `the command takes more than ${MAX_GIT_CHILDREN} questions to git`,
  syntax: "part of the command could not be parsed",
};

/** Ends a pass over a command: at a limit, or because it takes a pass of another kind. */
export class Halt extends Error {
  constructor(readonly reason: keyof typeof LIMITS | "writes" | "large") {
    super(`analysis halted: ${reason}`);
  }
}
