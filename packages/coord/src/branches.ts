import { authorsOf, type Weave } from "@abreast/changes";
import { type Branch, branchChangeSchema, type EventOf, mergedWorkSchema } from "@abreast/events-v3";
import * as v from "valibot";
import { type ChangeId, changeOf, heirOf } from "./change.ts";
import type { Holding } from "./files.ts";
import type { Transaction } from "./transaction.ts";
import type { KnownBranch, View } from "./view.ts";

// What the view keeps of branches. A branch's commits are whatever its ref says, and its lines in the working tree are
// the changes that name it, so neither is kept here.

/** For a branch that was unapplied before these, `branch apply` works the target out again from git. */
const MOST_UNAPPLIED = 200;

export function branchChanged(view: View, event: EventOf<"branch.changed">, at: number): void {
  const { worktree = "", branch, applied, was } = event;
  const isOther = (other: KnownBranch): boolean =>
    other.worktree !== worktree || (other.name !== branch.name && other.name !== was);
  const known = { ...branch, worktree, at };
  view.unapplied = [...view.unapplied.filter(isOther), ...(applied ? [] : [known])].slice(-MOST_UNAPPLIED);
  // The order is that in which they were applied, and a new commit does not change it.
  const place = view.branches.findIndex((other) => !isOther(other));
  view.branches = view.branches.filter(isOther);
  if (applied) view.branches.splice(place < 0 ? view.branches.length : place, 0, known);
}

/** A function, so that a hook builds it only when it has such a request to apply. */
export function branchRequestSchema() {
  return v.object({
    command: v.literal("branch"),
    changes: v.array(branchChangeSchema()),
    told: v.array(v.object({ owner: v.string(), work: mergedWorkSchema() })),
  });
}

export function recordBranches(
  tx: Transaction,
  actor: string,
  { changes, told }: v.InferOutput<ReturnType<typeof branchRequestSchema>>,
): void {
  for (const change of changes) tx.emit(actor, { type: "branch.changed", ...change });
  for (const { owner, work } of told) tx.emit(heirOf(tx.view, owner), { type: "work.merged", ...work });
}

/** The worktree's applied branches. An unapplied one counts again if its lines have come back, as from a stash. */
export function appliedIn(view: View, worktree: string): KnownBranch[] {
  const unapplied = view.unapplied.filter((branch) => branch.worktree === worktree);
  const claims = unapplied.length > 0 ? view.claims.list((group) => group.worktree === worktree) : [];
  const inTree = new Set(claims.flatMap(({ claim }) => claim.shares.map(({ branch }) => branch)));
  return [
    ...view.branches.filter((branch) => branch.worktree === worktree),
    ...unapplied.filter(({ name }) => inTree.has(name)),
  ];
}

/** The branch, then the one that it is stacked on, and so on down. */
export function stackUnder<B extends Branch>(applied: readonly B[], name: string): B[] {
  const stack: B[] = [];
  const named = (wanted: string) => applied.find((branch) => branch.name === wanted && !stack.includes(branch));
  for (let branch = named(name); branch; branch = named(branch.target)) stack.push(branch);
  return stack;
}

/** The changes in a file that have been committed to any of these branches. */
export function changesOn(weave: Weave, names: readonly string[]): ChangeId[] {
  return authorsOf(weave).filter((id) => names.some((name) => changeOf(id).branch === name));
}

/** The files in which the working tree has lines of the branch. */
export function holdingsOn(view: View, worktree: string, name: string): Holding[] {
  return view.claims
    .list()
    .filter(({ file, claim }) => file.worktree === worktree && claim.shares.some(({ branch }) => branch === name));
}
