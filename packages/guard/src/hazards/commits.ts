import { resolve } from "node:path";
import type { Table } from "../call.ts";
import type { GitCall } from "../git/invocation.ts";
import { Options } from "../options.ts";
import { isKnown } from "../unknown.ts";
import type { Contents, ForeseenCommit } from "./hazard.ts";
import { asOfNow, moveBranch, stateOf } from "./revisions.ts";

const COMMIT = `a|all i|include o|only m|message= F|file= C|reuse-message= c|reedit-message= t|template= fixup= squash=
  author= date= cleanup= trailer= u|untracked-files=? S|gpg-sign=? amend dry-run|short|porcelain|long|reports`;

/** The subcommands that fill an index, and those that make commits. */
export const COMMITS: Table<(git: GitCall) => void> = {
  commit,
  "add stage rm mv update-index": stage,
  "read-tree": (git) => {
    const options = new Options(git.args, "empty prefix= index-output=");
    const [tree, another] = options.operands;
    fillIndex(git, another === undefined && !options.has("prefix", "index-output") ? tree : undefined);
  },
  "write-tree": (git) => {
    stateOf(git).written = indexOf(git);
  },
  restore: (git) => {
    const options = new Options(git.args, "s|source= S|staged W|worktree overlay");
    const inTree = options.has("worktree") || !options.has("staged");
    const source = options.value("source") ?? (options.has("staged") ? "HEAD" : undefined);
    if (source) takeFiles(git, source, options.operands, { inTree, overlay: options.has("overlay") });
  },
  "commit-tree": (git) => {
    const options = new Options(git.args, "p= m= F= S=?");
    const [tree = ""] = options.operands;
    const parents = options.values("p").map((parent) => asOfNow(git, parent));
    // A tree that we cannot see is what `git write-tree` gave.
    const state = stateOf(git);
    state.loose = { parents, contents: isKnown(tree) ? { tree, restaged: [] } : state.written };
  },
  "merge cherry-pick revert am": (git) => {
    const options = new Options(git.args, "m= X= s= n|no-commit|squash|abort|quit|idle");
    const contents = options.operands.every(isKnown) ? undefined : stateOf(git).loose?.contents;
    if (!options.has("idle")) noteCommit(git, { contents });
  },
};

export function noteCommit(git: GitCall, commit: Partial<ForeseenCommit>): void {
  const { head, switched } = stateOf(git);
  // Once HEAD has moved, what the index holds can no longer be compared with it.
  const contents = head === "HEAD" ? commit.contents : undefined;
  git.simulation.hazards.add({
    kind: "commit",
    root: git.repository.root,
    onCurrentBranch: !switched,
    ...commit,
    contents,
  });
}

/** The index in use comes to hold that tree, or with none something that we cannot tell. */
export function fillIndex(git: GitCall, revision: string | undefined): void {
  const tree = revision && asOfNow(git, revision);
  const isOld = tree && isKnown(tree) && tree !== "HEAD";
  stateOf(git).indexes.set(indexPath(git), isOld ? { tree, restaged: [] } : undefined);
}

/** Some files go back to their versions in a revision. */
export function takeFiles(
  git: GitCall,
  revision: string,
  pathspecs: string[],
  how: Pick<Contents, "inTree" | "overlay">,
): void {
  const tree = asOfNow(git, revision);
  if (isKnown(tree) && tree !== "HEAD" && pathspecs.length > 0) {
    stateOf(git).indexes.set(indexPath(git), { tree, only: absolute(git, pathspecs), restaged: [], ...how });
  } else if (indexOf(git)?.inTree) fillIndex(git, undefined);
  else restage(git, pathspecs);
}

function commit(git: GitCall): void {
  const options = new Options(git.args, COMMIT);
  if (options.has("reports")) return;
  if (options.has("all")) restage(git, [], true);
  if (options.has("include")) restage(git, options.operands);
  const isPartial = options.has("only") || (options.operands.length > 0 && !options.has("include"));
  const subject = options
    .values("message")[0]
    ?.trim()
    .split(/\n\s*\n/)[0]
    ?.replace(/\s*\n/g, " ");
  noteCommit(git, {
    subject: subject && isKnown(subject) ? subject : undefined,
    contents: isPartial ? undefined : indexOf(git),
  });

  const state = stateOf(git);
  if (options.has("amend") && state.ahead > 0) return;
  if (options.has("amend")) moveBranch(git, "HEAD", "HEAD^");
  state.ahead++;
}

function stage(git: GitCall): void {
  const options = new Options(git.args, "A|all u|update chmod= pathspec-from-file=");
  const isBroad = options.operands.length === 0 && options.has("all", "update", "pathspec-from-file");
  if (isBroad && options.has("update")) restage(git, [], true);
  else restage(git, isBroad ? [git.repository.root] : options.operands);
}

function restage(git: GitCall, pathspecs: string[], tracked = false): void {
  const before = indexOf(git);
  if (before?.inTree) return;
  const paths = absolute(git, pathspecs);
  const after = before && {
    ...before,
    restaged: [...before.restaged, ...paths],
    ...(tracked && { restagesTracked: true as const }),
  };
  stateOf(git).indexes.set(indexPath(git), paths.includes(git.repository.root) ? undefined : after);
}

function absolute({ repository: { cwd, root } }: GitCall, pathspecs: string[]): string[] {
  return pathspecs.map((spec) => (isKnown(spec) && !spec.startsWith(":") ? resolve(cwd, spec) : root));
}

function indexOf(git: GitCall): Contents | undefined {
  const { indexes } = stateOf(git);
  const index = indexPath(git);
  if (indexes.has(index)) return indexes.get(index);
  const isWritten = git.simulation.effects.some(({ path }) => path === index);
  return isKnown(index) && !isWritten ? { index: index || undefined, restaged: [] } : undefined;
}

function indexPath({ scope, repository }: GitCall): string {
  const path = scope.env("GIT_INDEX_FILE");
  return path ? resolve(repository.root, path) : "";
}
