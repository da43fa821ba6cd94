import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemDisk } from "@abreast/events-v3";
import { askGit, gitEnvironment, requireGit } from "../git.ts";
import type { Checkout } from "../locate.ts";
import { replaceFile } from "../private-file.ts";
import type { Selection } from "../selection.ts";
import { findDependencies } from "./dependencies.ts";
import { type Mirrored, mirror } from "./mirror.ts";
import { isInside, makeFolder, makeParents, remove, removeAndPrune } from "./paths.ts";
import { type Origin, readOrigin, resetRepository } from "./repository.ts";
import { emptySlot, expirePrivateTrees, keepFor, markOwn, type Slot, takeSlot } from "./slots.ts";
import { changedSources, checkIndex, indexStamp, updateSources } from "./sources.ts";

/** Longer than a tick of the clock that stamps files. */
const CLOCK_TICK_MS = 10;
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
  onProgress?: (progress: Progress) => void;
}

export type Progress =
  { step: "new" } | { step: "sources"; done: number; total: number } | { step: "dependencies"; done: number };

/** The checkout's repository or one of its submodules, and what the tree holds of it. */
interface Part {
  /** From the tree's root, with a slash at its end unless it is empty. */
  prefix: string;
  origin: Origin;
  selection: Selection;
  dependencies: string[];
}

/** What the last run left in a part. */
interface PartRecord {
  index: string;
  selected: string[];
  dependencies: [path: string, Mirrored | null][];
}

/** Brings a private tree up to date, and keeps it from other runs until `use` has finished. */
export async function withPrivateTree<R>(
  checkout: Checkout,
  selection: Selection,
  options: PrivateTreeOptions,
  use: (tree: PrivateTree) => R | Promise<R>,
): Promise<R> {
  const slot = takeSlot(checkout, options.key);
  const { root } = slot;
  try {
    const parts = partsOf(checkout.worktree.root, "", selection, options.link ?? []);
    const update = (): void => {
      mkdirSync(dirname(root), { recursive: true });
      makeFolder(root);
      for (const part of parts) updatePart(slot, checkout.worktree.root, part, options);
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

function partsOf(root: string, prefix: string, { head, files }: Selection, link: readonly string[]): Part[] {
  const submodules = submodulesOf(root, head);
  const origin = readOrigin(root);
  const selection = { head, files: files.filter((file) => !submodules.some(({ path }) => isInside(file.path, path))) };
  return [
    { prefix, origin, selection, dependencies: findDependencies(origin, selection, link, prefix) },
    ...submodules.flatMap(({ path, commit }) => {
      const inside = files.filter((file) => isInside(dirname(file.path), path));
      const moved = inside.map((file) => ({ ...file, path: file.path.slice(path.length + 1) }));
      return partsOf(join(root, path), `${prefix}${path}/`, { head: commit, files: moved }, link);
    }),
  ];
}

/** Those that the checkout has initialised, each at the commit that HEAD records. */
function submodulesOf(root: string, head: string | undefined): { path: string; commit: string }[] {
  if (!head || !existsSync(join(root, ".gitmodules"))) return [];
  const declared = askGit(root, ["config", "--blob", `${head}:.gitmodules`, "-z", "--get-regexp", "\\.path$"]) ?? "";
  const paths = [...declared.matchAll(/\n([^\0]+)/g)].map(([, path = ""]) => path);
  const { stdout } = requireGit(root, ["--literal-pathspecs", "ls-tree", "-z", head, "--", ...paths]);
  return [...stdout.matchAll(/160000 commit (\w+)\t([^\0]+)/g)]
    .map(([, commit = "", path = ""]) => ({ path, commit }))
    .filter(({ path }) => existsSync(join(root, path, ".git")));
}

function updatePart(slot: Slot, from: string, part: Part, { onProgress }: PrivateTreeOptions): void {
  const { prefix, origin, selection, dependencies } = part;
  const root = join(slot.root, prefix, ".");
  const recordPath = join(dirname(slot.root), `.record-${Bun.hash(prefix).toString(36)}.json`);
  const recorded = systemDisk.read(recordPath)?.toString();
  const last: PartRecord | undefined = recorded ? JSON.parse(recorded) : undefined;
  const selected = selection.files.map(({ path }) => path);

  makeParents(slot.root, `${prefix}.git`);
  resetRepository(root, origin, selection.head, dependencies);
  if (last?.index !== indexStamp(root)) checkIndex(root);
  // Git does not list these if they are ignored.
  const wanted = new Set([...selected, ...dependencies]);
  for (const path of [...(last?.selected ?? []), ...(last?.dependencies ?? []).map(([path]) => path)]) {
    if (!wanted.has(path)) removeAndPrune(root, path);
  }
  if (!slot.isOwn) removeIgnored(root, dependencies);
  updateSources(root, selection, (done, total) => onProgress?.({ step: "sources", done, total }));

  let done = 0;
  const onFile = (): void => onProgress?.({ step: "dependencies", done: done++ });
  const lastMirrored = new Map(last?.dependencies);
  const mirrored = dependencies.map((path): [string, Mirrored | null] => {
    makeParents(root, path);
    // Husky rewrites its hooks in place at every install.
    const shares = origin.hooksFolder === undefined || !isInside(path, origin.hooksFolder);
    const options = { from, to: slot.root, shares, onFile };
    return [
      path,
      mirror(join(origin.root, path), join(root, path), options, lastMirrored.get(path) ?? undefined) ?? null,
    ];
  });

  const record = JSON.stringify({ index: indexStamp(root), selected, dependencies: mirrored } satisfies PartRecord);
  if (record === recorded) return;
  replaceFile(recordPath, record);
  // A change in the same tick as ours would leave the stamps as they are.
  Bun.sleepSync(CLOCK_TICK_MS);
}

/** A folder is one entry, with a slash at its end. */
function ignoredIn(root: string): string[] {
  const listing = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  return requireGit(root, listing).stdout.split("\0").filter(Boolean);
}

function removeIgnored(root: string, kept: string[]): void {
  for (const entry of ignoredIn(root)) {
    const path = entry.replace(/\/$/, "");
    if (!kept.includes(path)) remove(join(root, path));
  }
}

function changedIn(tree: string, { prefix, origin, selection, dependencies }: Part): string[] {
  const root = join(tree, prefix, ".");
  if (!existsSync(root)) return [prefix || "."];
  resetRepository(root, origin, selection.head, dependencies);
  return changedSources(root, selection).map((path) => prefix + path);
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
