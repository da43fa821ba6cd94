import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import type { BlobChange, CommitName, Danger } from "./hazard.ts";
import { mayTouch, type PeerCommit } from "./owners.ts";

/** A file's text before and after a change. No file is no text. */
type TextChange = readonly [before: string, after: string];

/** What a peer's commit did to one file. */
export interface Committed extends BlobChange {
  commit: PeerCommit & CommitName;
}

/** Whether the second change drops a line that the first added, or brings back one that it removed. Formatting aside. */
export function takesBack(first: TextChange, second: TextChange): boolean {
  const [before, after, current, next] = [tally(first[0]), tally(first[1]), tally(second[0]), tally(second[1])];
  return [...new Set([...before.keys(), ...after.keys()])].some((line) => {
    const [was = 0, became = 0, is = 0, willBe = 0] = [before, after, current, next].map((lines) => lines.get(line));
    return became > was ? willBe < Math.min(is, became) : became < was && willBe > Math.max(is, became);
  });
}

/** What these commits did to these files. Git is asked only about those that may have touched one. */
export function committedIn(
  { access }: Transaction,
  worktree: string,
  commits: readonly PeerCommit[],
  paths: readonly string[],
): Committed[] {
  const relevant = commits.filter((commit) => paths.some((path) => mayTouch(commit, path)));
  if (relevant.length === 0) return [];
  const wanted = new Set(paths);
  const ids = relevant.map(({ id }) => id);
  return access.history.details(worktree, ids).flatMap(({ id, subject, changes }) => {
    const commit = relevant.find((known) => known.id === id);
    return changes.flatMap((change) =>
      commit && wanted.has(change.path) ? { ...change, commit: { ...commit, subject } } : [],
    );
  });
}

export function textsOf(
  { access }: Transaction,
  worktree: string,
  changes: readonly BlobChange[],
): (change: BlobChange) => TextChange {
  const ids = new Set(changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()));
  const texts = ids.size > 0 ? access.history.blobs(worktree, [...ids]) : undefined;
  return ({ before = "", after = "" }) => [texts?.get(before) ?? "", texts?.get(after) ?? ""];
}

/**
 * What a commit with these changes takes back of the peers' commits, without the actor having edited it out. Either the
 * working tree still has what the commit drops, or the file goes back whole and the actor has not changed it.
 */
export function undoneBy(
  tx: Transaction,
  actor: string,
  worktree: string,
  commits: readonly PeerCommit[],
  changes: readonly BlobChange[],
): Committed[] {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const committed = committedIn(tx, worktree, commits, [...byPath.keys()]);
  const step = textsOf(tx, worktree, [...committed, ...committed.flatMap(({ path }) => byPath.get(path) ?? [])]);
  return committed.filter((theirs) => {
    const file = { worktree, path: theirs.path };
    const ours = byPath.get(theirs.path);
    if (!ours) return false;
    if (ours.after === theirs.before && !hasChanged(tx, actor, file)) return true;
    const inTree = tx.access.read(file).content?.toString() ?? "";
    return takesBack(step(theirs), step(ours)) && takesBack(step(theirs), [inTree, step(ours)[1]]);
  });
}

/** One danger for each peer. */
export function dangersOf(kind: Danger["kind"], worktree: string, harmed: readonly Committed[]): Danger[] {
  return Array.from(
    Map.groupBy(harmed, ({ commit }) => commit.peer),
    ([peer, changes]) => ({
      peer,
      kind,
      files: [...new Set(changes.map(({ path }) => path))].map((path) => ({ worktree, path })),
      commits: [...new Map(changes.map(({ commit: { id, subject } }) => [id, { id, subject }])).values()],
      inferred: changes.some(({ commit }) => commit.inferred) || undefined,
    }),
  );
}

function hasChanged({ view }: Transaction, actor: string, file: FileRef): boolean {
  return view.claims.get(file)?.shares.some(({ id }) => id === actor) ?? false;
}

function tally(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of text.replace(/[^\S\n]|["'`,;]/g, "").split("\n")) {
    // A blank line or a lone bracket is like any other.
    if (/[\p{L}\p{N}]/u.test(line)) counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return counts;
}
