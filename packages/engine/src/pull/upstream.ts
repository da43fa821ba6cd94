import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Worktree } from "@abreast/git";
import { Repository } from "@abreast/git";
import { quoted } from "@abreast/render";
import { subjectOf } from "../commit/message.ts";
import { CliError } from "../errors.ts";

export interface Upstream {
  /** The full name of the branch that follows it. */
  branch: string;
  /** As a person would write it: `origin/main`. */
  name: string;
  commit: string;
}

/** Where the branch ends up. */
export interface Rebased {
  tip: string;
  replayed: number;
  /** Local commits that upstream has made needless. */
  dropped: number;
}

/** A local commit that does not apply on upstream. */
export interface CommitConflict {
  commit: string;
  subject: string;
  /** As git has it. */
  author: string;
  paths: string[];
}

export function fetchUpstream({ root, gitDir }: Worktree): Upstream {
  const branch = new Repository(root).refs.current();
  if (!branch) throw new CliError("HEAD is detached, so there is no branch to pull into. Nothing was changed.");
  const short = branch.replace("refs/heads/", "");
  if (new Repository(root).ask(["config", `branch.${short}.merge`]) === undefined) {
    throw new CliError(
      `The branch ${quoted(short)} has no upstream to pull from.`,
      "Give it one with git branch --set-upstream-to=REMOTE/BRANCH.",
    );
  }
  const { ok, stderr } = new Repository(root).run(["fetch", "--quiet"]);
  if (!ok) throw new CliError("The fetch failed. Nothing was changed.", stderr);

  // The remote-tracking ref outlives a branch that the remote has deleted, but the fetch then offers nothing to merge.
  const isOffered = /^\w+\t\t/m.test(readFileSync(join(gitDir, "FETCH_HEAD"), "utf8"));
  const commit = new Repository(root).refs.resolve("@{upstream}");
  if (!commit || !isOffered) throw new CliError(`The remote does not have the upstream of ${quoted(short)}.`);
  return {
    branch,
    commit,
    name: new Repository(root).require(["rev-parse", "--abbrev-ref", "@{upstream}"]).stdout.trim(),
  };
}

/** Does what `git pull --rebase` does to the commits, among git's objects alone: no ref, index or file changes. */
export function rebaseOnto(root: string, head: string | undefined, upstream: Upstream): Rebased | CommitConflict {
  const rebased: Rebased = { tip: upstream.commit, replayed: 0, dropped: 0 };
  if (!head) return rebased;
  // What upstream once had and has since rewritten is not local work.
  const forkPoint =
    new Repository(root).ask(["merge-base", "--fork-point", "@{upstream}", head])?.trim() ?? upstream.commit;
  const isAhead = new Repository(root).run(["merge-base", "--is-ancestor", upstream.commit, head]).ok;
  if (isAhead && forkPoint === upstream.commit) return { ...rebased, tip: head };

  const options = ["--reverse", "--topo-order", "--no-merges", "--right-only", "--cherry-mark"];
  const listed = new Repository(root).require([
    "rev-list",
    ...options,
    `${upstream.commit}...${head}`,
    `^${forkPoint}`,
  ]).stdout;
  for (const [, mark, commit = ""] of listed.matchAll(/^(\W)(\w+)$/gm)) {
    const replayed = replay(root, commit, rebased.tip, mark === "=");
    if (typeof replayed === "object") return replayed;
    rebased.tip = replayed ?? rebased.tip;
    rebased[replayed ? "replayed" : "dropped"] += 1;
  }
  return rebased;
}

/** The hook that git runs at the end of such a pull, which often installs packages. Its failure changes nothing. */
export function runPullHook(root: string, from: string | undefined, { tip, replayed, dropped }: Rebased): void {
  const hook = replayed + dropped === 0 ? ["post-merge", "--", "0"] : ["post-checkout", "--", `${from}`, tip, "1"];
  new Repository(root).run(["hook", "run", "--ignore-missing", ...hook], { showsErrors: true });
}

/** Undefined if it would add nothing, unless it was made empty on purpose. */
function replay(root: string, commit: string, onto: string, isUpstream: boolean): string | CommitConflict | undefined {
  const format = "--format=%T%n%an <%ae> %ad%n%B";
  const shown = new Repository(root).require([
    "rev-list",
    "-1",
    "--date=raw",
    "--encoding=UTF-8",
    format,
    commit,
  ]).stdout;
  const [, tree = "", author = "", ...lines] = shown.split("\n");
  const message = lines.slice(0, -1).join("\n");
  const treeOf = (revision: string) =>
    new Repository(root).ask(["rev-parse", "--quiet", "--verify", `${revision}^{tree}`])?.trim();
  const [base = new Repository(root).objects.treeOrEmpty(undefined), current = ""] = [
    treeOf(`${commit}^`),
    treeOf(onto),
  ];
  const wasEmpty = tree === base;
  if (isUpstream && !wasEmpty) return undefined;

  const { merged, conflicts } = mergeTrees(root, base, current, tree);
  if (conflicts) return { commit, subject: subjectOf(message), author: author.replace(/ <.*/, ""), paths: conflicts };
  if (merged === current && !wasEmpty) return undefined;
  return new Repository(root).objects.createCommit({ tree: merged, parent: onto, message, author });
}

/** Before git 2.40, `merge-tree` takes no base. So each tree gets a commit, in a history that gives it the right one. */
function mergeTrees(root: string, base: string, ours: string, theirs: string) {
  const commitOf = (tree: string, ...parent: string[]): string =>
    new Repository(root).require(["commit-tree", "-m", "A side of a merge", ...parent, tree]).stdout.trim();
  const parent = commitOf(base);
  const sides = [ours, theirs].map((tree) => commitOf(tree, "-p", parent));
  const options = ["--write-tree", "--name-only", "--no-messages", "-z"];
  const { code, stdout, stderr } = new Repository(root).run(["merge-tree", ...options, ...sides]);
  const [merged, ...paths] = stdout.split("\0").filter(Boolean);
  if (!merged) throw new CliError(`Git could not replay the local commits, which needs git 2.38 or later: ${stderr}`);
  return { merged, conflicts: code === 0 ? undefined : paths };
}
