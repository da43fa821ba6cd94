import { accessSync, constants, existsSync, mkdirSync, renameSync, utimesSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isReadOnly, mayBeRunning, processOf, replaceFile, systemDisk } from "@abreast/events-v3";
import { statOf } from "../files.ts";
import { type Checkout, findCheckout, realPath } from "../locate.ts";
import { GitError } from "../problems.ts";
import { isInside } from "./paths.ts";

// A slot is the folder of one private tree: BASE/WORKTREE/NUMBER, with the tree, its lock and its records.

/** Past this many for one worktree, the slot that was used longest ago is taken over. */
const MOST_SLOTS = 6;
const LIFETIME_MS = 3 * 24 * 60 * 60 * 1000;
const EXPIRED = ".expired-";

/** A tree's path goes into `#!` lines and shell scripts, where nothing can be quoted afterwards. */
const NEEDS_QUOTING = /[^\w./-]/g;

export interface Slot {
  folder: string;
  /** Where the tree is, or will be. */
  root: string;
  /** Whether it last held the same authors' work, so that what was built there is theirs. */
  isOwn: boolean;
  release(): void;
}

/** Locks a slot that no other run is using. It never waits. */
export function takeSlot(checkout: Checkout, key: string): Slot {
  const worktree = checkout.worktree.root;
  const pool = join(usableBase(checkout), Bun.hash(worktree).toString(36));
  const existing = slotsIn(pool).sort((a, b) => lastUsed(b) - lastUsed(a));
  const candidates = [
    ...existing.filter((folder) => textOf(folder, "key") === key),
    ...(existing.length < MOST_SLOTS ? [] : existing.toReversed()),
  ];
  for (let number = 1; ; ) {
    const reused = candidates.shift();
    const folder = reused ?? join(pool, `${number++}`);
    if (!reused && existing.includes(folder)) continue;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = systemDisk.lock(join(folder, "lock"), 0);
    if (!lock) continue;
    if (hasOrphan(folder)) {
      lock.release();
      continue;
    }
    utimesSync(join(folder, "lock"), new Date(), new Date());
    if (textOf(folder, "worktree") !== worktree) replaceFile(join(folder, "worktree"), worktree);
    // Tools name things after the folder that they run in.
    const root = join(folder, "tree", basename(worktree).replace(NEEDS_QUOTING, "-"));
    return { folder, root, isOwn: textOf(folder, "key") === key, release: lock.release };
  }
}

/** Call it once nothing that was built from other authors' work is left in the slot. */
export function markOwn(slot: Slot, key: string): void {
  replaceFile(join(slot.folder, "key"), key);
}

/** The lock ends with this process, and a command outlives it if it is killed. Gives the way to undo this. */
export function keepFor({ folder }: Slot, pid: number): () => void {
  replaceFile(join(folder, "command"), `${pid}`);
  return () => systemDisk.remove(join(folder, "command"));
}

function hasOrphan(folder: string): boolean {
  const pid = Number(textOf(folder, "command"));
  return pid > 0 && mayBeRunning(processOf(pid));
}

/** Leaves the slot as if it were new. */
export function emptySlot({ folder, root }: Slot): void {
  renameSync(dirname(root), join(folder, "../..", EXPIRED + crypto.randomUUID()));
}

/** Removes the trees, of any checkout, that have not been used for three days or whose worktree is gone. */
export function expirePrivateTrees(now: number): void {
  removeSlots((folder) => now - lastUsed(folder) > LIFETIME_MS || !existsSync(textOf(folder, "worktree") ?? folder));
}

export function removePrivateTrees(checkout: Checkout): void {
  removeSlots((folder) => textOf(folder, "worktree") === checkout.worktree.root);
}

/** How many trees a worktree has, and the disk that they take. A clone's blocks are counted as if they were its own. */
export function privateTreeUsage(worktree: string): { trees: number; bytes: number } {
  const slots = bases()
    .filter(isUsable)
    .flatMap((base) => slotsIn(join(base, Bun.hash(worktree).toString(36))));
  if (slots.length === 0) return { trees: 0, bytes: 0 };
  const { stdout } = Bun.spawnSync(["du", "-skc", ...slots], { env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } });
  return { trees: slots.length, bytes: 1024 * Number.parseInt(`${stdout}`.trim().split("\n").at(-1) ?? "", 10) };
}

function removeSlots(isDue: (folder: string) => boolean): void {
  for (const base of bases().filter(isUsable)) {
    for (const pool of systemDisk.list(base).filter((name) => !name.startsWith(EXPIRED))) {
      for (const folder of slotsIn(join(base, pool)).filter((folder) => isDue(folder) && !hasOrphan(folder))) {
        const lock = systemDisk.lockExisting(join(folder, "lock"));
        if (!lock) continue;
        renameSync(folder, join(base, EXPIRED + crypto.randomUUID()));
        lock.release();
      }
    }
    const expired = systemDisk.list(base).filter((name) => name.startsWith(EXPIRED));
    // A large tree takes seconds to delete, and nobody needs to wait for that.
    if (expired.length > 0)
      Bun.spawn(["/bin/rm", "-rf", ...expired], { cwd: base, stdio: ["ignore", "ignore", "ignore"] }).unref();
  }
}

/** The user's cache comes first: it outlasts a restart, and can more often share files with the checkout. */
function bases(): string[] {
  const cache = [process.env.XDG_CACHE_HOME ?? "", join(homedir(), ".cache")].find(isAbsolute);
  const temporary = ["/tmp", tmpdir()].map((folder) => join(folder, `abreast-trees-${process.getuid?.()}`));
  const all = [...(cache ? [join(cache, "abreast/trees")] : []), ...temporary];
  return [...new Set(all.map((base) => join(realPath(dirname(base)), basename(base))))];
}

function usableBase(checkout: Checkout): string {
  // Programs look for their packages and settings in every folder above them, and would find the peers'.
  const isOutside = (base: string): boolean =>
    !isInside(base, checkout.worktree.root) && !isInside(base, checkout.mainRoot) && !findCheckout(base);
  for (const base of bases().filter((base) => base.search(NEEDS_QUOTING) < 0 && isOutside(base))) {
    try {
      mkdirSync(base, { recursive: true, mode: 0o700 });
    } catch (error) {
      if (statOf(dirname(base))?.isDirectory() && !isReadOnly(error)) throw error;
    }
    if (isUsable(base)) return base;
  }
  throw new GitError({ why: "no_place_for_tree", tried: bases() });
}

/** Anyone can create a folder in `/tmp`, and could have their code run through it. */
function isUsable(base: string): boolean {
  const stats = statOf(base);
  if (!stats?.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) return false;
  try {
    accessSync(base, constants.W_OK);
    return true;
  } catch (error) {
    if (isReadOnly(error)) return false;
    throw error;
  }
}

function slotsIn(pool: string): string[] {
  return systemDisk.list(pool).map((name) => join(pool, name));
}

function lastUsed(folder: string): number {
  return statOf(join(folder, "lock"))?.mtimeMs ?? 0;
}

function textOf(folder: string, name: string): string | undefined {
  return systemDisk.read(join(folder, name))?.toString();
}
