import { authorsOf } from "@abreast/changes";
import {
  type Choice,
  type Chosen,
  type ChosenFile,
  choose,
  type FileChanges,
  type Party,
  partyOf,
  type Transaction,
  type WritingTurn,
} from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import {
  type EntryChange,
  fileMode,
  GitError,
  hasUtf8Name,
  type Listing,
  Repository,
  type SelectedFile,
  type Selection,
} from "@abreast/git";
import type { Access } from "../access/access.ts";
import { Declined } from "../problems.ts";
import { selectionOf } from "../versions.ts";
import { remakeLockfiles } from "./lockfiles.ts";
import { dependencyOf, resolveNeeds, type TakenFile, versionWith } from "./needs.ts";
import type { Dependency } from "./problems.ts";

/** Some changes, apart from everyone else's, as a patch on HEAD can hold them. */
export interface Selected {
  choice: Choice;
  /** The owners that were named. */
  authors: Party[];
  /** The files of which anything is taken. */
  files: TakenFile[];
  /** The other changed files. */
  others: TakenFile[];
  /** The chosen changes that are in the index alone. */
  entries: Chosen["entries"];
  needs: Dependency[];
  turns: WritingTurn[];
  left: Leftovers;
}

/** What may have been meant, and is not taken. */
export interface Leftovers {
  doubtful: FileChanges[];
  /** What `--partial` left. */
  dependent: Dependency[];
  /** Files in a submodule or a nested repository. */
  nested: string[];
  /** Files whose names are not UTF-8. */
  misnamed: string[];
  /** Files that git has been told to overlook. */
  flagged: string[];
}

/** It stores nothing. What the chosen changes need is taken too, and `needs` says what that is. */
export function select(tx: Transaction, access: Access, choice: Choice, actor = PERSON): Selected {
  return selectAmong(tx, access, choice, choose(tx, actor, choice));
}

export function selectAmong(tx: Transaction, access: Access, choice: Choice, chosen: Chosen): Selected {
  const obstacleTo = ({ file }: ChosenFile) => {
    if (tx.view.claims.get(file)?.repository) return "nested";
    return hasUtf8Name(access.files.pathOf(file) ?? "") ? "none" : "misnamed";
  };
  const { nested = [], misnamed = [], none: inHead = [] } = Object.groupBy(chosen.files, obstacleTo);
  const flagged = overlooked(access, choice, inHead);
  const offered = inHead.map((one) => (flagged.has(one.file.path) ? { ...one, chosen: [] } : one));

  const { files: all, needs, dependent } = resolveNeeds(tx, offered, choice, access.files.spelling(choice.worktree));
  const outside = new Set([...nested, ...misnamed].map(({ file }) => file.path));
  const doubtful = chosen.doubtful.filter(({ path }) => !outside.has(path));

  const { files = [], others = [] } = Object.groupBy(all, (one) => (takenOf(one).length > 0 ? "files" : "others"));
  const pathsOf = (files: ChosenFile[]) => files.flatMap(({ file, chosen }) => (chosen.length > 0 ? file.path : []));
  return {
    choice,
    authors: (choice.owners ?? []).map((id) => partyOf(tx, id)),
    files,
    others,
    entries: chosen.entries,
    needs,
    turns: chosen.turns,
    left: { doubtful, dependent, nested: pathsOf(nested), misnamed: pathsOf(misnamed), flagged: [...flagged] },
  };
}

/** HEAD with the chosen changes and what they need. */
export interface Bytes {
  selection: Selection;
  /** Those of its files that have been made anew. */
  lockfiles: SelectedFile[];
  submodules: EntryChange[];
}

/** This is the step that may start a package manager. It throws if a lockfile cannot be made. */
export function bytesOf(tx: Transaction, access: Access, { files, others, entries, choice }: Selected): Bytes {
  const all = [...files, ...others].map((one) => ({ ...one, chosen: takenOf(one) }));
  const lockfiles = remakeLockfiles(tx, access, all, choice.paths);
  const byLine = files.filter(({ file }) => lockfiles.every(({ path }) => path !== file.path));
  const versions = byLine.map((one) => ({ ...one, version: versionWith(one.weave, takenOf(one)) }));
  const { head, files: woven } = selectionOf(access, versions);

  const paths = entries.map(({ file }) => file.path);
  const inHead = new Repository(access.checkout.worktree.root).objects.entriesOf(head, paths);
  const changes = entries.map(({ file: { path }, entry }) => ({ path, before: inHead.get(path), after: entry }));
  const { untracked = [], submodules = [] } = Object.groupBy(changes, ({ before, after }) =>
    !after && fileMode(before) ? "untracked" : "submodules",
  );
  const removed = untracked.map(({ path }): SelectedFile => ({ path, content: undefined, mode: "100644" }));
  return { selection: { head, files: [...woven, ...removed, ...lockfiles] }, lockfiles, submodules };
}

/** For diff and run, which never decline: where a lockfile cannot be made anew, the others' part in it is needed. */
export function bytesOrWholeLockfiles(tx: Transaction, access: Access, selected: Selected): Selected & Bytes {
  try {
    return { ...selected, ...bytesOf(tx, access, selected) };
  } catch (error) {
    if (!(error instanceof Declined) || error.problem.why !== "shared_lockfile") throw error;
    const { path } = error.problem.failure;
    const needs = [...selected.needs];
    const files = selected.files.map((one) => {
      if (one.file.path !== path) return one;
      const needed = authorsOf(one.weave).filter((id) => !one.chosen.includes(id));
      const pairs = one.chosen.flatMap((author) => needed.map((needs) => ({ author, needs, lines: [] })));
      needs.push(dependencyOf(tx, one.file, pairs));
      return { ...one, needed };
    });
    return bytesOrWholeLockfiles(tx, access, { ...selected, files, needs });
  }
}

/** What git says has changed. If git cannot say, the record alone is not enough to act on. */
export function listingOf(access: Access): Listing {
  const listing = access.git.listing(access.checkout.worktree.name);
  if (listing) return listing;
  throw new GitError({ why: "git_failed", command: "status", stderr: [...access.problems].join("\n") });
}

export function takenOf({ chosen, needed }: TakenFile): string[] {
  return [...chosen, ...needed];
}

export function isTakenWhole(file: TakenFile): boolean {
  return authorsOf(file.weave).length === takenOf(file).length;
}

/**
 * `git add -A` passes over a file that is marked assume-unchanged or skip-worktree, which is how people keep local
 * settings out of commits. So does a commit of ours, unless the file is named or there is nothing else to commit.
 */
function overlooked(access: Access, choice: Choice, files: readonly ChosenFile[]): Set<string> {
  const paths = files.flatMap(({ file, chosen }) => (chosen.length > 0 ? file.path : []));
  if (!choice.onlyNew || paths.length < 2) return new Set();
  const { flagged } = listingOf(access);
  const left = paths.filter((path) => flagged.has(path) && !choice.paths.includes(path));
  return new Set(left.length < paths.length ? left : []);
}
