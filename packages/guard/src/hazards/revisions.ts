import type { GitCall } from "../git/invocation.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import type { GitState, HistoryRewrite } from "./hazard.ts";

export function stateOf({ simulation, repository }: GitCall): GitState {
  return simulation.hazards.stateOf(repository.root);
}

/** A revision that will be read in the middle of the line, as one that means the same now. The line's own commits count as the one beneath them. */
export function asOfNow(git: GitCall, revision: string): string {
  const { head, ahead, branches } = stateOf(git);
  if (revision === "-") return "@{-1}";
  const [, name = "", steps = ""] = /^(.*?)((?:~\d*|\^1?)*)$/s.exec(revision) ?? [];
  if (name !== "HEAD" && name !== "@") return (branches.get(name) ?? name) + steps;
  const back = [...steps.matchAll(/[~^](\d*)/g)].reduce((sum, [, count]) => sum + Number(count || 1), 0);
  return back > ahead ? `${head}~${back - ahead}` : head;
}

/** Notes that `tip` would keep only what these revisions reach. Both are as of now. */
export function rewrite(git: GitCall, tip: string, kept: string[], rest: Partial<HistoryRewrite> = {}): void {
  if (!isKnown(tip) || kept.includes(tip)) return;
  const uncertain = kept.every(isKnown) ? undefined : true;
  const { root } = git.repository;
  git.simulation.hazards.add({ kind: "rewrite", root, tip, kept: kept.filter(isKnown), uncertain, ...rest });
}

/** HEAD goes to another branch or commit, and leaves the one that it was on alone. */
export function switchTo(git: GitCall, revision: string): void {
  const head = asOfNow(git, revision);
  const state = stateOf(git);
  Object.assign(state, { head, ahead: head === state.head ? state.ahead : 0, switched: true });
}

/** Points a branch at a revision, or with none deletes it. `HEAD` is the branch that is checked out. */
export function moveBranch(git: GitCall, branch: string, revision?: string): void {
  const state = stateOf(git);
  const loose = revision !== undefined && !isKnown(revision) ? state.loose : undefined;
  const kept = loose?.parents ?? (revision === undefined ? [] : [asOfNow(git, revision)]);
  const name = branch.replace(/^refs\/heads\//, "");
  if (branch === "HEAD") {
    rewrite(git, state.head, kept);
    Object.assign(state, { head: kept[0] ?? UNKNOWN, ahead: loose ? 1 : 0 });
    return;
  }
  if (!state.branches.has(name)) rewrite(git, `refs/heads/${name}`, kept, { aside: name });
  state.branches.set(name, kept[0] ?? UNKNOWN);
}
