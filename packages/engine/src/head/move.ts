import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf, isReadOnly, systemDisk } from "@abreast/events-v3";
import type { Checkout, Worktree } from "@abreast/git";
import { Repository } from "@abreast/git";
import { quotedPath } from "@abreast/render";
import { CliError } from "../errors.ts";
import { type HeadMove, type MoveResult, recoverMove } from "./mover.ts";

/** Long enough for several commits ahead of this one, each with a test run in its hooks. */
const QUEUE_WAIT_MS = 15 * 60_000;
const INDEX_WAIT_MS = 15_000;
const MOST_ATTEMPTS = 50;

/** One commit or pull at a time in a worktree. They would otherwise keep sending each other back to the start. */
export async function inTurn<R>(
  checkout: Checkout,
  onWait: (notice: string) => void,
  work: () => R | Promise<R>,
): Promise<R> {
  requireWritable(checkout);
  const path = join(checkout.worktree.gitDir, "abreast-queue.lock");
  let lock = systemDisk.lock(path, Date.now() + 2000);
  if (!lock) onWait("Waiting for another agents commit or agents pull to finish.");
  lock ??= systemDisk.lock(path, Date.now() + QUEUE_WAIT_MS);
  if (!lock) throw new CliError("Another agents commit or agents pull has not finished.", "Try again when it has.");
  try {
    recoverMove(checkout.worktree);
    return await work();
  } finally {
    lock.release();
  }
}

function requireWritable({ worktree, commonDir }: Checkout): void {
  for (const folder of [worktree.gitDir, join(commonDir, "objects")]) {
    try {
      accessSync(folder, constants.W_OK);
    } catch (error) {
      if (!isReadOnly(error)) throw error;
      throw new CliError(
        `${quotedPath(folder)} is read-only here, so git cannot write to it. Nothing was changed.`,
        "Ask for permission to run this command outside the sandbox, or ask the user to run it.",
      );
    }
  }
}

/** Repeats an attempt that gives undefined, as one does when plain git or an edit has got in between. */
export async function untilDone<R>(attempt: () => R | undefined | Promise<R | undefined>): Promise<R> {
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts += 1) {
    const result = await attempt();
    if (result !== undefined) return result;
  }
  throw new CliError("HEAD, the index or the files kept changing meanwhile, so HEAD was not moved.", "Try again.");
}

/** `moveHead` never waits for the index, since its caller may hold a lock that hooks need. */
export function waitForIndex({ gitDir }: Worktree): void {
  const lock = join(gitDir, "index.lock");
  for (const deadline = Date.now() + INDEX_WAIT_MS; existsSync(lock); Bun.sleepSync(10)) {
    if (Date.now() < deadline) continue;
    throw new CliError(
      `Another git command has held ${quotedPath(lock)} for ${INDEX_WAIT_MS / 1000} s. Nothing was changed.`,
      "Try again when it has finished. If the file stays, ask the user: a git that crashed may have left it.",
    );
  }
}

/** Moves HEAD together with the index and the files. False if the move has to be planned again. */
export function moveHead(move: HeadMove): boolean {
  const { worktree } = move;
  // The compiled program has no source files to run, so it runs itself.
  const mover = process.env.ABREAST_BUILD
    ? ["--move-head"]
    : ["--no-env-file", "--config=/dev/null", join(import.meta.dir, "mover.ts")];
  const options = { stdin: Buffer.from(JSON.stringify(move)), env: process.env, detached: true };
  const child = Bun.spawnSync([process.execPath, ...mover], options);
  if (child.success) {
    const { moved, error }: MoveResult = JSON.parse(child.stdout.toString());
    if (error) throw new CliError(error);
    return moved;
  }

  stopGroup(child.pid);
  recoverMove(worktree);
  if (new Repository(worktree.root).refs.resolve("HEAD") === move.to) return true;
  throw new CliError(`Moving HEAD was cut short: ${child.signalCode ?? child.stderr}`, "Run the command again.");
}

/** A git that outlived the mover could otherwise move HEAD after we had found that it had not. */
function stopGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGTERM");
  } catch (error) {
    if (codeOf(error) !== "ESRCH") throw error;
  }
}
