import {
  type Author,
  currentOf,
  isSameVersion,
  merge,
  rebase,
  type Version,
  type Weave,
  weaveOf,
} from "@abreast/changes";
import type { ChosenFile } from "@abreast/coord";
import type { Selection, Worktree } from "@abreast/git";
import { type Entry, type EntryChange, Repository, sameEntry } from "@abreast/git";
import { moveHead } from "../head/move.ts";
import type { IndexUpdate } from "../head/mover.ts";
import { asStored, fileOf, mergeVersions, versionAt, versionOf, withContent } from "../head/versions.ts";
import { planWrite } from "../head/working-file.ts";
import { subjectOf } from "./message.ts";
import type { PreparedCommit } from "./prepare.ts";
import { stagedAfter } from "./staged.ts";

/** What was committed, with the weaves that it was selected from. */
interface Chosen {
  selection: Selection;
  files: readonly ChosenFile[];
}

/**
 * Moves HEAD to the commit, and the index with it. The files that a hook changed follow: `uncommitted` has their
 * present weaves, and the result their new ones. Undefined if HEAD or the index has changed meanwhile.
 */
export function advanceHead(
  worktree: Worktree,
  commit: PreparedCommit,
  chosen: Chosen,
  uncommitted: readonly Weave[],
): Weave[] | undefined {
  const { root } = worktree;
  const weaves: Weave[] = [];
  const files = commit.rewritten.flatMap((hooked) => {
    const { path } = hooked;
    const { selected, authors } = sourceOf(root, commit, chosen, path);
    const stored = uncommitted.find((weave) => weave.path === path);
    const weave = stored ? withContent(root, stored, commit.parent) : weaveOf(path, selected);
    const next = follow(withCommitted(weave, selected, authors), versionOf(hooked));
    // A file that has just been saved, or that git ignores, is not as its weave has it, and is left alone.
    const write = planWrite(root, path, currentOf(weave), currentOf(next));
    if (write) weaves.push(asStored(next));
    return write && !isSameVersion(currentOf(weave), currentOf(next)) ? write : [];
  });

  const { staged } = new Repository(root).index.changesFrom(commit.parent);
  const undone = commit.selected.filter(({ path }) => commit.changes.every((change) => change.path !== path));
  const changes = [...commit.changes, ...undone.map((change) => ({ ...change, after: change.before }))];
  const entries = changes.map((change): IndexUpdate => {
    const now = staged.get(change.path);
    const isPlain = !now || sameEntry(now.after, change.after);
    return {
      ...change,
      staged: now,
      after: isPlain ? change.after : restaged(root, change, now.after, commit, chosen),
    };
  });
  const reason = `commit (agents): ${subjectOf(commit.message)}`;
  return moveHead({ worktree, from: commit.parent, to: commit.id, reason, entries, files }) ? weaves : undefined;
}

function withCommitted(weave: Weave, selected: Version | undefined, [author]: readonly Author[]): Weave {
  return author ? rebase(weave, { base: selected, working: currentOf(weave), author }).weave : weave;
}

/** Where the hook changed what a peer has changed too, the peer's version stays. */
function follow(weave: Weave, base: Version | undefined): Weave {
  const merged = merge(weave, base);
  const [author] = merged.conflicts;
  return author && !base ? rebase(weave, { base, working: currentOf(weave), author }).weave : merged.weave;
}

/** The commit's version of a file, with what others have staged in it. */
function restaged(root: string, change: EntryChange, entry: Entry | undefined, commit: PreparedCommit, chosen: Chosen) {
  const { path } = change;
  const { selected, authors, weave } = sourceOf(root, commit, chosen, path);
  const hooked = commit.rewritten.find((file) => file.path === path);
  const staged = versionAt(root, path, entry, selected);
  const ours = weave ? stagedAfter(withContent(root, weave, commit.parent), authors, { staged, selected }) : staged;
  const { version } = mergeVersions(path, { base: selected, ours, theirs: hooked ? versionOf(hooked) : selected });
  return new Repository(root).objects.storeFile(fileOf(path, version), change.before);
}

/** A file as it went into the hooks, and whose changes it had. */
function sourceOf(root: string, commit: PreparedCommit, { selection, files }: Chosen, path: string) {
  const file = selection.files.find((file) => file.path === path);
  const { weave, chosen: authors = [] } = files.find(({ file }) => file.path === path) ?? {};
  const before = commit.changes.find((change) => change.path === path)?.before;
  return { selected: file ? versionOf(file) : versionAt(root, path, before), authors, weave };
}
