import { join } from "node:path";
import { systemDisk } from "@abreast/events-v3";
import { type Checkout, isWritable, Repository, type Worktree } from "@abreast/git";
import { Declined } from "../problems.ts";

// A commit, a pull or a switch prepares its commits, with their hooks, long before its update. These keep two of them
// from sending each other back to the start.

/** Long enough for several commits ahead of this one, each with a test run in its hooks. */
export const QUEUE_WAIT_MS = 15 * 60_000;
export const MOST_ATTEMPTS = 50;
const SILENT_WAIT_MS = 2000;

/** One command that moves refs at a time in a worktree. `onWait` is called once, if the wait is long enough to be felt. */
export async function inQueue<R>(checkout: Checkout, onWait: () => void, work: () => R | Promise<R>): Promise<R> {
  requireWritableGit(checkout);
  const path = join(checkout.worktree.gitDir, "abreast-queue.lock");
  let lock = systemDisk.lock(path, Date.now() + SILENT_WAIT_MS);
  if (!lock) onWait();
  lock ??= systemDisk.lock(path, Date.now() + QUEUE_WAIT_MS);
  if (!lock) throw new Declined({ why: "queue_stuck" });
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/** Repeats an attempt that gives undefined, as one does when plain git has got in between. */
export async function untilDone<R>(attempt: () => R | undefined | Promise<R | undefined>): Promise<R> {
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts += 1) {
    const result = await attempt();
    if (result !== undefined) return result;
  }
  throw new Declined({ why: "kept_changing" });
}

/** HEAD must not move from under a merge or a rebase, nor a commit take its half-made changes. */
export function requireNoOperation({ root, gitDir }: Worktree): void {
  const command = new Repository(root).refs.unfinishedCommand(gitDir);
  if (command) throw new Declined({ why: "git_in_progress", command });
}

export function requireWritableGit({ worktree, commonDir }: Checkout): void {
  const folder = [worktree.gitDir, join(commonDir, "objects")].find((folder) => !isWritable(folder));
  if (folder) throw new Declined({ why: "git_read_only", folder });
}
