import type { CommandHazard, Contents } from "./hazard.ts";

/** Where the line so far would have left one repository's HEAD and indexes. */
export interface GitState {
  /** HEAD, as a revision that git can resolve now, and the number of commits that the line has made on top of it. */
  head: string;
  ahead: number;
  switched: boolean;
  /** The branches that the line has made, and the revision at which each starts. */
  branches: Map<string, string>;
  /** By path, the worktree's own being the empty one. Undefined when there is no telling what it holds. */
  indexes: Map<string, Contents | undefined>;
  /** What the last `write-tree` read. */
  written?: Contents;
  /** The last `commit-tree`, whose id a later command gets in a variable. */
  loose?: { parents: string[]; contents?: Contents };
}

/** The hazards found so far, and what earlier parts of the line mean for later ones. */
export class Hazards {
  /** A command was put in the background, and the line neither waits for it nor ends it. */
  detaches = false;
  /** Processes have been looked up, so an id that we cannot see may be one of them. */
  searchedProcesses = false;
  private readonly found = new Map<string, CommandHazard>();
  private readonly repositories = new Map<string, GitState>();

  get all(): CommandHazard[] {
    return [...this.found.values()];
  }

  add(hazard: CommandHazard): void {
    this.found.set(JSON.stringify(hazard), hazard);
  }

  stateOf(root: string): GitState {
    const initial = { head: "HEAD", ahead: 0, switched: false, branches: new Map(), indexes: new Map() };
    const state = this.repositories.get(root) ?? initial;
    this.repositories.set(root, state);
    return state;
  }
}
