import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { statOf } from "./files.ts";
import type { Checkout, Worktree } from "./locate.ts";

// Every hook asks some of these, so they read git's files and start no process.

/** Undefined during a rebase, which detaches HEAD only for a while. */
export function branchOf({ gitDir }: Worktree): string | undefined {
  const branch = /^ref: refs\/heads\/(.+)/.exec(textOf(join(gitDir, "HEAD")))?.[1];
  if (branch) return branch;
  return ["rebase-merge", "rebase-apply"].some((dir) => existsSync(join(gitDir, dir)))
    ? undefined
    : "a detached commit";
}

/** A mark in HEAD's reflog, for `commitsSince`. */
export function reflogMark(gitDir: string): number {
  return statOf(join(gitDir, "logs/HEAD"))?.size ?? 0;
}

/** The commits made here since the mark. A reset or a checkout moves HEAD too, but makes none. */
export function commitsSince(gitDir: string, mark: number): string[] {
  if (reflogMark(gitDir) <= mark) return [];
  const entries = readFileSync(join(gitDir, "logs/HEAD")).toString("utf8", mark);
  return Array.from(
    entries.matchAll(/^\w+ (\w+) [^\t]*\t(?:commit\b|cherry-pick|revert|am:|rebase \(continue\))/gm),
    ([, commit = ""]) => commit,
  );
}

/** The commit of `stash@{0}`, then that of `stash@{1}`, and so on. */
export function stashCommits({ commonDir }: Checkout): string[] {
  const entries = textOf(join(commonDir, "logs/refs/stash")).matchAll(/^\w+ (\w+) /gm);
  return Array.from(entries, ([, commit = ""]) => commit).reverse();
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
