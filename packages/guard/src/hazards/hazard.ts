/** Something other than uncommitted lines that a command puts at risk. Revisions are left as written: finding hazards asks git nothing. */
export type CommandHazard =
  | HistoryRewrite
  | ForeseenCommit
  /** It ends processes that it finds by name, pattern or port. */
  | { kind: "kill" }
  /** It replaces or removes the packages installed for this directory, or those of a Python `environment`. */
  | { kind: "reinstall"; directory: string; environment?: string }
  /** It has the Python `environment` load a package from this directory, in place of wherever it loaded it from. */
  | { kind: "editable"; directory: string; environment?: string }
  /** It puts the working tree on another branch or commit, which `to` names unless that is new or unknown. */
  | { kind: "switch"; root: string; to?: string }
  /** It would remove this path, which does not exist yet. One that does is an `Effect`. */
  | { kind: "remove"; path: string };

/** A branch would lose the commits that `tip` reaches and `kept` does not. */
export interface HistoryRewrite {
  kind: "rewrite";
  root: string;
  tip: string;
  kept: string[];
  /** The branch is not checked out, and so a commit that another branch or a tag has is not lost. */
  aside?: string;
  /** Nothing is rewritten if `tip` already has this revision. */
  unlessItHas?: string;
  /** The new tip is known only when the command runs, so these are the commits that it could reach. */
  uncertain?: true;
}

export interface ForeseenCommit {
  kind: "commit";
  root: string;
  /** It lands on whichever branch is checked out when the command starts. */
  onCurrentBranch: boolean;
  /** `agents commit` makes it, and records whose it is. */
  isOurs?: true;
  /** The first paragraph of its message, on one line. */
  subject?: string;
  /** Left out when git makes the commit from HEAD itself. */
  contents?: Contents;
}

/** Where a commit's files come from. */
export interface Contents {
  /** A tree or a commit. Without one, they come from an index as it is now. */
  tree?: string;
  /** An index other than the worktree's own. */
  index?: string;
  /** Absolute pathspecs of what is staged afresh first. */
  restaged: string[];
  /** So is every file that the index has. */
  restagesTracked?: true;
  /** Absolute pathspecs of the only files that come from `tree`. */
  only?: string[];
  /** A file that `tree` lacks stays. */
  overlay?: boolean;
  /** The working tree has those versions too, so staging them afresh changes nothing. */
  inTree?: boolean;
}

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
