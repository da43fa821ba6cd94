import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { nearestCheckout } from "../locate.ts";
import { GitError } from "../problems.ts";
import { gitEnvironment, type Repository } from "../repository.ts";
import type { Selection } from "../selection.ts";
import { changedIn, ignoredIn, type Progress, partsOf, updatePart } from "./parts.ts";
import { isInside, makeFolder } from "./paths.ts";
import { emptySlot, expirePrivateTrees, keepFor, markOwn, takeSlot } from "./slots.ts";

export type { Progress };

/** Search paths, and what an activated environment or a package runner such as `bunx` says of the project. */
const LOCATIONS = /PATH$|^(VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT|INIT_CWD|npm_config_local_prefix|npm_package_json)$/;

/** HEAD plus a selection, outside the checkout, in a repository of its own. */
export interface PrivateTree {
  root: string;
  gitDir: string;
  /** This process's environment, with the search paths that led into the checkout leading here. */
  env: Record<string, string | undefined>;
  /** The files, ignored ones aside, that differ from when the tree was handed over. It resets the refs and index. */
  changedFiles(): string[];
  /** The checkout's ignored folders that are not here, such as a build's output. */
  missingFolders(): string[];
  /** Keeps other runs out while that process lives, even if this one is killed. Gives the way to undo it. */
  keepFor(pid: number): () => void;
}

export interface PrivateTreeOptions {
  /** Whose work this is. What was built in a tree is kept only for the next run with the same key. */
  key: string;
  /** The setting `run.link`. */
  link?: readonly string[];
  /** A git hook also has its settings that are in no commit. */
  isForHook?: boolean;
  onProgress?: (progress: Progress) => void;
}

/** Brings a private tree up to date, and keeps it from other runs until `use` has finished. */
export async function withPrivateTree<R>(
  repository: Repository,
  selection: Selection,
  options: PrivateTreeOptions,
  use: (tree: PrivateTree) => R | Promise<R>,
): Promise<R> {
  const checkout = nearestCheckout(repository.root, () => true);
  if (!checkout) throw new GitError({ why: "no_place_for_tree", tried: [] });
  const slot = takeSlot(checkout, options.key);
  const { root } = slot;
  try {
    const parts = partsOf(checkout.worktree.root, "", selection, options.link ?? []);
    const update = (): void => {
      mkdirSync(dirname(root), { recursive: true });
      makeFolder(root);
      for (const part of parts) updatePart(slot, checkout.worktree.root, part, options.onProgress);
    };
    const wasUsed = existsSync(root);
    if (!wasUsed) options.onProgress?.({ step: "new" });
    try {
      update();
    } catch (error) {
      if (!wasUsed) throw error;
      // A command, or a cleaner of temporary files, has broken it past mending. Any other failure comes again.
      emptySlot(slot);
      update();
    }
    expirePrivateTrees(Date.now());
    if (!slot.isOwn) markOwn(slot, options.key);
    return await use({
      root,
      gitDir: join(root, ".git"),
      env: environment(checkout.worktree.root, root),
      changedFiles: () => parts.flatMap((part) => changedIn(root, part)).sort(),
      missingFolders: () =>
        ignoredIn(checkout.worktree.root).filter((path) => path.endsWith("/") && !existsSync(join(root, path))),
      keepFor: (pid) => keepFor(slot, pid),
    });
  } finally {
    slot.release();
  }
}

function environment(from: string, to: string): PrivateTree["env"] {
  const redirect = (path: string): string => {
    const there = to + path.slice(from.length);
    return isInside(path, from) && existsSync(there) ? there : path;
  };
  return Object.fromEntries(
    Object.entries(gitEnvironment()).map(([name, value]) => [
      name,
      LOCATIONS.test(name) ? value?.split(":").map(redirect).join(":") : value,
    ]),
  );
}
