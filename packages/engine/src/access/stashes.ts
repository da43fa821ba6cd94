import { join } from "node:path";
import type { Version } from "@abreast/changes";
import type { FileRef, StashedVersion } from "@abreast/coord";
import { systemDisk } from "@abreast/events-v3";
import { Repository, readTreeListing } from "@abreast/git";
import type { WorkingFiles } from "./working-files.ts";

/** Where git notes the entry that it has made for `--autostash`, which is in no list. */
const AUTOSTASHES = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];
/** A commit's time is in whole seconds. */
const SLACK_MS = 2000;

interface StashEntry {
  at: number;
  /** By path: the commit that has the file's stashed version, and its blob unless the file was deleted. */
  files(): Map<string, { commit: string; blob?: string | undefined }>;
}

/** What git's stash holds. Each entry is read once, however many files it has. */
export class Stashes {
  private readonly entries = new Map<string, StashEntry>();

  constructor(
    private readonly files: WorkingFiles,
    private readonly listed: () => string[],
    private readonly versionIn: (commit: string, file: FileRef) => Version | undefined,
  ) {}

  /** Newest first. */
  all(worktree: string): string[] {
    const gitDir = this.files.worktree(worktree)?.gitDir;
    const automatic = AUTOSTASHES.flatMap(
      (name) => (gitDir && systemDisk.read(join(gitDir, name))?.toString().trim()) || [],
    );
    return [...automatic, ...this.listed()];
  }

  versionsOf(file: FileRef, since: number): StashedVersion[] {
    const root = this.files.worktree(file.worktree)?.root;
    if (!root) return [];
    const versions: StashedVersion[] = [];
    for (const stash of this.all(file.worktree)) {
      const entry = this.entries.get(stash) ?? readEntry(new Repository(root), stash);
      this.entries.set(stash, entry);
      if (entry.at < since - SLACK_MS) break;
      const found = entry.files().get(file.path);
      if (found) versions.push({ stash, blob: found.blob, read: () => this.versionIn(found.commit, file) });
    }
    return versions;
  }
}

/** An entry's first parent is HEAD, its second the index, and its third has the untracked files. */
function readEntry(git: Repository, stash: string): StashEntry {
  const [seconds, head, , untracked] = git.ask(["log", "-1", "--format=%ct %P", stash, "--"])?.trim().split(" ") ?? [];
  let files: ReturnType<StashEntry["files"]> | undefined;
  const read = (): ReturnType<StashEntry["files"]> => {
    const changed = head ? git.objects.changesBetween(head, stash) : [];
    const added = untracked ? readTreeListing(git.ask(["ls-tree", "-r", "-z", untracked]) ?? "") : [];
    return new Map([
      ...changed.map(({ path, after }) => [path, { commit: stash, blob: after?.id }] as const),
      ...added.map(([path, { id }]) => [path, { commit: untracked ?? "", blob: id }] as const),
    ]);
  };
  return { at: Number(seconds ?? 0) * 1000, files: () => (files ??= read()) };
}
