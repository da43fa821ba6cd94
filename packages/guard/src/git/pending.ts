import type { WorkingState } from "./status.ts";

/** What earlier parts of the command line have done to a repository, which git itself cannot tell us. */
export interface Pending {
  /** The files that git has handled, and how many effects had been recorded by then. */
  changes: Map<string, { change: WorkingState; effects: number }>;
  /** The paths that git gave no answer about, each with the reason. */
  doubts: Map<string, string>;
  config: Map<string, string>;
  /** Stash entries made by the line, which are above those that git knows. */
  stashesPushed: number;
  /** The positions, among the entries that git knows, that the line has dropped. */
  stashesDropped: Set<number>;
}
