/** One thing that a command would do to one file, or to all the files under a directory. */
export interface Effect {
  /**
   * `write` creates or changes the file, and `delete` removes it or moves it away. `discard` has git drop its
   * uncommitted changes or put them aside. `stage` changes its entry in the index, in either direction.
   */
  kind: "write" | "delete" | "discard" | "stage" | "commit";
  /** Absolute, with symbolic links followed as far as the command itself would follow them. */
  path: string;
  /** The path is a directory, and the effect reaches everything under it. */
  tree: boolean;
  /** The command reaches the file without naming it: through a glob, a directory or an option such as `-A`. */
  sweep: boolean;
}

/** A stash entry that a command would pop, apply or drop. */
export interface StashUse {
  commit: string;
}

export interface Analysis {
  /** `none`: known to be read-only. `visible`: `effects` has it all. `unknown`: some part could write anywhere. */
  writes: "none" | "visible" | "unknown";
  effects: Effect[];
  stashUses: StashUse[];
  /** The command runs `agents`. */
  invokesCli: boolean;
  /** It runs a git command that can put HEAD on another branch. */
  movesHead: boolean;
  /** The limit that the command is past. It was not analysed. */
  pastLimit?: "length" | "depth";
  /**
   * The same command, limited to the files that `allowed` accepts and safe to run as it stands.
   * Undefined when there is no such command, or when nothing would be left for it to do.
   */
  narrow(allowed: (path: string) => boolean): string | undefined;
}

/** What analysing a command needs from the machine, besides reading the file system. */
export interface Host {
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
  /** Runs git, taking no optional locks, and gives its standard output. Undefined when it fails. */
  git(cwd: string, args: readonly string[]): string | undefined;
}
