import { contains, isSameVersion } from "@abreast/changes";
import { type Choice, isUnder } from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import type { Selection } from "@abreast/git";
import { Repository } from "@abreast/git";
import { quoted, quotedPaths } from "@abreast/render";
import { CliError } from "../errors.ts";
import { untilDone } from "../head/move.ts";
import { fileOf, mergeVersions, versionAt, versionOf } from "../head/versions.ts";
import { Declined } from "../problems.ts";
import { bytesOf } from "../selection/select.ts";
import { preview, submit } from "../transactions/submit.ts";
import { requireNoOperation } from "../update/queue.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { type BranchCommit, branchCommits, reflogMessage } from "./branch-log.ts";
import { type CommitReport, chooseForCommit, commitRecord, nothingToCommit, reportOf, treeKeyOf } from "./commit.ts";
import type { PreparedCommit } from "./make.ts";
import { type CommitOptions, makeCommit } from "./make.ts";

export interface Branch {
  name: string;
  ref: string;
  /** Undefined if it is new. */
  last: BranchCommit | undefined;
  /** The files that it changes. */
  paths: string[];
}

interface BranchUpdate {
  /** On the branch's tip. */
  selection: Selection;
  /** The files that the branch changes, whose changes are no longer in the working tree. They stay as they are. */
  kept: string[];
}

const ANOTHER_NAME = "Give --branch a new name.";

/** A branch that is new, or on which `--branch` made the last commit. */
export function openBranch(root: string, name: string): Branch {
  const ref = `refs/heads/${name}`;
  if (new Repository(root).ask(["check-ref-format", "--branch", name])?.trim() !== name || /^(@$|refs\/)/.test(name)) {
    throw new Declined({ why: "bad_branch_name", name });
  }
  const refusal = (why: string, remedy = ANOTHER_NAME) =>
    new CliError(`The branch ${quoted(name)} ${why}. Nothing was committed.`, remedy);
  if (new Repository(root).refs.current() === ref)
    throw refusal("is checked out here", "To commit to it, leave --branch out.");

  const listed = new Repository(root).require([
    "for-each-ref",
    "--format=%(refname) %(worktreepath)",
    ref,
    `refs/remotes/*/${name}`,
  ]);
  const rows = [...listed.stdout.matchAll(/^(\S+) (.*)$/gm)];
  const local = rows.find(([, found]) => found === ref);
  if (!local && rows.length > 0) throw refusal(`is taken: there is ${quoted(rows[0]?.[1] ?? "")}`);
  if (!local) return { name, ref, last: undefined, paths: [] };
  if (local[2]) throw refusal("is checked out in another worktree");

  const [last] = branchCommits(root, ref);
  if (!last) throw refusal("is someone else's: agents commit did not make it");
  if (last.id !== new Repository(root).refs.resolve(ref))
    throw refusal("has been changed by someone else since agents commit made it");
  return {
    name,
    ref,
    last,
    paths: new Repository(root).objects.changesBetween(last.base, last.id).map(({ path }) => path),
  };
}

/** What the branch lacks of a selection. HEAD may have moved since the branch left it, and that stays out. */
export function updateFor(root: string, branch: Branch, selection: Selection, places: readonly string[]): BranchUpdate {
  const { name, last } = branch;
  if (!last) return { selection, kept: [] };
  const selected = new Map(selection.files.map((file) => [file.path, versionOf(file)]));
  const onBranch = branch.paths.filter((path) => isUnder(path, places));
  const paths = [...new Set([...selected.keys(), ...onBranch])];
  const versions = [last.base, last.id, last.selected, selection.head].map((tree) =>
    new Repository(root).objects.entriesOf(tree, paths),
  );
  const update: BranchUpdate = { selection: { head: last.id, files: [] }, kept: [] };
  const dependent: string[] = [];

  for (const path of paths) {
    const [base, tip, lastSelected, head] = versions.map((entries) =>
      versionAt(root, path, entries.get(path), selected.get(path)),
    );
    const isMerged = isSameVersion(base, tip) || contains(head, { before: base, after: tip });
    if (!selected.has(path) && (isMerged || !places.includes(path))) {
      if (!isMerged) update.kept.push(path);
      continue;
    }
    const ours = selected.has(path) ? selected.get(path) : head;
    const { version, conflicts } = mergeVersions(path, { base: head, ours, theirs: isMerged ? tip : base });
    if (conflicts) dependent.push(path);
    else if (![tip, lastSelected].some((old) => isSameVersion(old, version))) {
      update.selection.files.push(fileOf(path, version));
    }
  }
  if (dependent.length === 0) return update;
  throw new CliError(
    `The changes to ${quotedPaths(dependent, 8)} depend on commits that the branch ${quoted(name)} does not have. Nothing was committed.`,
    ANOTHER_NAME,
  );
}

/** False if the branch has moved meanwhile. */
export function moveBranch(root: string, { ref, last }: Branch, commit: PreparedCommit, authors: string[]): boolean {
  const from = last?.selected ?? commit.from;
  const isAsSelected = from === commit.from && commit.rewritten.length === 0;
  const selected = isAsSelected ? commit.id : new Repository(root).objects.writeTree(from, commit.selected);
  const reason = reflogMessage({ base: last ? last.base : commit.from, selected, authors });
  const { ok, stderr } = new Repository(root).run([
    "update-ref",
    "--create-reflog",
    "-m",
    reason,
    ref,
    commit.id,
    last?.id ?? "",
  ]);
  if (ok || new Repository(root).refs.resolve(ref) !== last?.id) return ok;
  throw new CliError("Git could not write the branch. Nothing was committed.", stderr);
}

export function commitToBranch(
  workspace: Workspace,
  caller: Caller | undefined,
  { name, choice, options }: { name: string; base: string | undefined; choice: Choice; options: CommitOptions },
): Promise<CommitReport> {
  const { root } = workspace.checkout.worktree;
  return untilDone(async () => {
    requireNoOperation(workspace.checkout.worktree);
    const branch = openBranch(root, name);
    const { selected, bytes } = preview(workspace, caller, (tx, access) => {
      const selected = chooseForCommit(tx, access, caller?.id ?? PERSON, choice);
      return { selected, bytes: bytesOf(tx, access, selected) };
    });
    const { selection } = updateFor(root, branch, bytes.selection, choice.paths);
    if (selection.files.length === 0) throw nothingToCommit(selected);
    const request = { ...options, selection, ref: branch.ref, key: treeKeyOf(selected) };
    const commit = await makeCommit(workspace, request, (commit) => {
      const isMoved = moveBranch(root, branch, commit, [...(choice.owners ?? [])]);
      if (isMoved) submit(workspace, caller, commitRecord(commit, selected, { aside: true }));
      return isMoved;
    });
    return commit && reportOf(commit, selected, { branch: name, movedHead: false, isAmended: false });
  });
}
