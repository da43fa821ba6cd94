import { type EntryChange, RAW_DIFF, readRawDiff } from "./entries.ts";
import type { Repository } from "./repository.ts";

/** A repository's index: the worktree's own, or the one given to `withIndex`. */
export class Index {
  constructor(private readonly git: Repository) {}

  /** How the index differs from a commit. */
  changesFrom(commit: string | undefined): { staged: Map<string, EntryChange>; unmerged: string[] } {
    const command = ["diff-index", "--cached", ...RAW_DIFF, this.git.objects.treeOrEmpty(commit), "--"];
    const { changes, unmerged } = readRawDiff(this.git.require(command).stdout);
    return { staged: new Map(changes.map((change) => [change.path, change])), unmerged };
  }

  /** Sets each path to its `after`. */
  set(changes: readonly EntryChange[]): void {
    const removed = changes.flatMap(({ path, after }) => (after ? [] : `${path}\0`));
    const set = changes.flatMap(({ path, after }) => (after ? `${after.mode} ${after.id}\t${path}\0` : []));
    const update = (args: string[], rows: string[]) =>
      rows.length > 0 && this.git.require(["update-index", "-z", ...args], { input: rows.join("") });
    update(["--force-remove", "--stdin"], removed);
    update(["--index-info"], set);
  }
}
