import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** No system opens a longer path, and walking up one would take seconds. */
const MOST_IN_PATH = 4096;

/** The file in a private tree's git directory that names the checkout that it was made from. */
export const PRIVATE_TREE_MARK = "abreast-private-tree";

export interface Worktree {
  /** Git's name for a linked worktree; empty for the main one. */
  name: string;
  root: string;
  gitDir: string;
}

export interface Checkout {
  /** The worktree that the search started in. */
  worktree: Worktree;
  mainRoot: string;
  commonDir: string;
  stateDir: string;
}

/** The nearest checkout around `start` that was initialised. Submodules and nested repositories are walked through. */
export function findCheckout(start: string): Checkout | undefined {
  return nearestCheckout(start, (checkout) => existsSync(checkout.stateDir));
}

/** The nearest git checkout around `start` that `accepts`. It reads `.git` and starts no process. */
export function nearestCheckout(start: string, accepts: (checkout: Checkout) => boolean): Checkout | undefined {
  if (start.length > MOST_IN_PATH) return undefined;
  for (let dir = realPath(start); ; dir = dirname(dir)) {
    const checkout = checkoutAt(dir);
    if (checkout && accepts(checkout)) return checkout;
    if (dir === dirname(dir)) return undefined;
  }
}

/** Undefined once the worktree has been removed. */
export function worktreeNamed(checkout: Checkout, name: string): Worktree | undefined {
  if (name === checkout.worktree.name) return checkout.worktree;
  if (name === "") return { name, root: checkout.mainRoot, gitDir: checkout.commonDir };
  const gitDir = join(checkout.commonDir, "worktrees", name);
  const dotGit = pointer(gitDir, "gitdir");
  return dotGit && existsSync(dotGit) ? { name, root: dirname(dotGit), gitDir } : undefined;
}

/** An absolute path with every link resolved and its letter case as on disk. Its end need not exist yet. */
export function realPath(path: string): string {
  if (path.length > MOST_IN_PATH) return path;
  if (existsSync(path)) return realpathSync.native(path);
  const parent = dirname(path);
  return parent === path ? path : join(realPath(parent), basename(path));
}

function checkoutAt(root: string): Checkout | undefined {
  const dotGit = join(root, ".git");
  if (!existsSync(dotGit)) return undefined;
  const gitDir = statSync(dotGit).isDirectory() ? dotGit : pointer(root, ".git");
  // A sandbox can leave an empty `.git` behind, which git does not take for a repository either.
  if (!gitDir || !existsSync(join(gitDir, "HEAD"))) return undefined;
  const sharedDir = pointer(gitDir, "commondir");
  const commonDir = sharedDir ?? gitDir;
  return {
    worktree: { name: sharedDir ? basename(gitDir) : "", root, gitDir },
    // A bare repository has no main checkout, so each of its worktrees stands in for one.
    mainRoot: sharedDir && basename(sharedDir) === ".git" ? dirname(sharedDir) : root,
    commonDir,
    stateDir: join(commonDir, "abreast"),
  };
}

/** Follows one of git's one-line files that hold a path. */
function pointer(dir: string, name: string): string | undefined {
  const file = join(dir, name);
  if (!existsSync(file)) return undefined;
  const target = readFileSync(file, "utf8").replace(/^gitdir: /, "");
  return realPath(resolve(dir, target.trimEnd()));
}
