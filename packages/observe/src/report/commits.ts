import { Repository } from "@abreast/git";
import type { MadeCommit } from "@abreast/render";

/** What git says of these commits, by id. One that it no longer has is left out. */
export function describeCommits(root: string, ids: readonly string[]): Map<string, MadeCommit> {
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
