import type { Overview } from "@abreast/coord";
import type { Event } from "@abreast/events-v3";
import { Repository } from "@abreast/git";
import type { AuthorsWork, MadeCommit } from "@abreast/render";

interface AuthorTotals {
  files: Set<string>;
  commits: string[];
  /** By whoever committed them: the files in which that took this author's lines. */
  taken: Map<string, Set<string>>;
}

/** What each author has changed and committed. */
export class AuthorTally {
  private readonly tallies = new Map<string, AuthorTotals>();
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

  private tally(id: string): AuthorTotals {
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

/** What git says of these commits, by id. One that it no longer has is left out. */
function describeCommits(root: string, ids: readonly string[]): Map<string, MadeCommit> {
  const wanted = ids.filter((id) => /^[0-9a-f]+$/.test(id));
  if (wanted.length === 0) return new Map();
  const args = ["log", "--no-walk", "--ignore-missing", "--stdin", "--no-show-signature", "--numstat"];
  const { stdout } = new Repository(root).run([...args, "--format=%x00%H %s"], { input: `${wanted.join("\n")}\n` });
  const commits = stdout.split("\0").slice(1).map(parseCommit);
  return new Map(commits.map((commit) => [commit.id, commit]));
}

function parseCommit(text: string): MadeCommit {
  const [heading = "", ...stats] = text.split("\n").filter(Boolean);
  const [id = "", ...subject] = heading.split(" ");
  // A binary file's counts are dashes.
  const total = (column: number): number =>
    stats.reduce((sum, line) => sum + (Number(line.split("\t")[column]) || 0), 0);
  return { id, subject: subject.join(" "), changes: { files: stats.length, added: total(0), removed: total(1) } };
}
