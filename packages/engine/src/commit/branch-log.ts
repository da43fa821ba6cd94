import { Repository } from "@abreast/git";

// What we know of a branch is kept in its reflog: written in one step with the ref, and renamed and deleted with it.

/** A commit that `--branch` made. */
export interface BranchCommit {
  id: string;
  /** HEAD when the branch was made. */
  base: string | undefined;
  /** The branch's files as the working tree had them, before any hook. */
  selected: string;
  authors: string[];
}

const ENTRY = /^(\w+) agents commit: (\w+) on (\w+) by (.*)$/gm;
const NO_BASE = "nothing";

export function reflogMessage({ base, selected, authors }: Omit<BranchCommit, "id">): string {
  return `agents commit: ${selected} on ${base ?? NO_BASE} by ${authors.map(encodeURIComponent).join(" ")}`;
}

/** On one branch, or on all. A branch's newest comes first. */
export function branchCommits(root: string, ref = "--branches"): BranchCommit[] {
  const options = ["--walk-reflogs", "--no-show-signature", "--grep-reflog=^agents commit: ", "--format=%H %gs"];
  const { stdout } = new Repository(root).require(["log", ...options, ref, "--"]);
  return [...stdout.matchAll(ENTRY)].map(([, id = "", selected = "", base, authors = ""]) => ({
    id,
    base: base === NO_BASE ? undefined : base,
    // No ref keeps that tree, so git may have pruned it.
    selected: selected === id || new Repository(root).ask(["cat-file", "-e", selected]) === undefined ? id : selected,
    authors: authors.split(" ").map(decodeURIComponent),
  }));
}
