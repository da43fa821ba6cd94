import type { Overview } from "@abreast/coord";
import type { Event } from "@abreast/events-v3";
import type { AuthorsWork } from "@abreast/render";
import { describeCommits } from "./commits.ts";

interface Tally {
  files: Set<string>;
  commits: string[];
  /** By whoever committed them: the files in which that took this author's lines. */
  taken: Map<string, Set<string>>;
}

/** What each author has changed and committed. */
export class AuthorTally {
  private readonly tallies = new Map<string, Tally>();
  private readonly tasks = new Map<string, string>();

  constructor(private readonly isShown: (at: number) => boolean) {}

  learn(event: Event, at: number): void {
    const { instance_id: id } = event;
    if (event.type === "task.set") this.tasks.set(id, event.task);
    if (!this.isShown(at)) return;
    const path = pathChangedIn(event);
    if (path !== undefined) this.tally(id).files.add(path);
    if (event.type === "commit.made")
      for (const author of event.authors ?? [id]) this.tally(author).commits.push(event.commit);
    if (event.type === "work.disturbed" && event.how === "committed" && event.by) {
      const { files, taken } = this.tally(id);
      files.add(event.path);
      taken.getOrInsertComputed(event.by, () => new Set()).add(event.path);
    }
  }

  /** Whoever has uncommitted work `now` is listed, however long ago it was done. */
  list(root: string, now: Overview, label: (id: string) => string): AuthorsWork[] {
    const holders = [...now.peers, ...now.left_behind, ...now.other_authors].filter(({ changes }) => changes.files > 0);
    for (const { instance_id, files } of holders) for (const path of files) this.tally(instance_id).files.add(path);
    const ids = [...this.tallies.values()].flatMap(({ commits }) => commits);
    const described = describeCommits(root, ids);
    return Array.from(this.tallies, ([id, { files, commits, taken }]) => {
      const holder = holders.find(({ instance_id }) => instance_id === id);
      return {
        label: holder?.label ?? label(id),
        task: this.tasks.get(id),
        files: [...files].sort(),
        uncommitted: holder?.changes,
        commits: commits.map((commit) => described.get(commit) ?? { id: commit }),
        committedBy: Array.from(taken, ([by, paths]) => ({ label: label(by), files: paths.size })),
      };
    });
  }

  private tally(id: string): Tally {
    return this.tallies.getOrInsertComputed(id, () => ({ files: new Set(), commits: [], taken: new Map() }));
  }
}

function pathChangedIn(event: Event): string | undefined {
  const isChange =
    (event.type === "claim.updated" && (event.change === "edit" || event.change === "script")) ||
    (event.type === "claim.taken" && event.basis === "inferred");
  if (!isChange) return undefined;
  // A formatter changes a file without gaining a line of it. The first release recorded no authors.
  return (event.authors?.some(({ id }) => id === event.instance_id) ?? true) ? event.path : undefined;
}
