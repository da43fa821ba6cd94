import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { replaceFile, systemDisk } from "@abreast/events-v3";
import { statOf } from "../files.ts";
import { Repository } from "../repository.ts";
import type { Selection } from "../selection.ts";
import { findDependencies } from "./dependencies.ts";
import { type Mirrored, mirror } from "./mirror.ts";
import { isInside, makeParents, remove, removeAndPrune } from "./paths.ts";
import { type Origin, readOrigin, resetRepository } from "./repository.ts";
import type { Slot } from "./slots.ts";
import { changedSources, checkIndex, indexStamp, restoreUnselected, writeSelected } from "./sources.ts";

/** Longer than a tick of the clock that stamps files. */
const CLOCK_TICK_MS = 10;
/**
 * For this long, a tree that its last command left unchanged is not searched again before the next, which would cost
 * a `git status`. The search after that command still finds whatever has touched it meanwhile.
 */
const TRUSTED_MS = 5 * 60 * 1000;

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
  selected: string[];
  dependencies: [path: string, Mirrored | null][];
}

export function partsOf(root: string, prefix: string, { head, files }: Selection, link: readonly string[]): Part[] {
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
  const declared =
    new Repository(root).ask(["config", "--blob", `${head}:.gitmodules`, "-z", "--get-regexp", "\\.path$"]) ?? "";
  const paths = [...declared.matchAll(/\n([^\0]+)/g)].map(([, path = ""]) => path);
  const { stdout } = new Repository(root).require(["--literal-pathspecs", "ls-tree", "-z", head, "--", ...paths]);
  return [...stdout.matchAll(/160000 commit (\w+)\t([^\0]+)/g)]
    .map(([, commit = "", path = ""]) => ({ path, commit }))
    .filter(({ path }) => existsSync(join(root, path, ".git")));
}

export function updatePart(slot: Slot, from: string, part: Part, onProgress?: (progress: Progress) => void): void {
  const { prefix, origin, selection, dependencies } = part;
  const root = join(slot.root, prefix, ".");
  const recordPath = notePath(slot.root, part, "record");
  const recorded = systemDisk.read(recordPath)?.toString();
  const last: PartRecord | undefined = recorded ? JSON.parse(recorded) : undefined;
  const selected = selection.files.map(({ path }) => path);

  makeParents(slot.root, `${prefix}.git`);
  resetRepository(root, origin, selection.head, dependencies);
  const wasIntact = takeIntactNote(slot.root, part);
  const hasSameIndex = requireSoundIndex(slot.root, part);
  // Git does not list these if they are ignored.
  const wanted = new Set([...selected, ...dependencies]);
  for (const path of [...(last?.selected ?? []), ...(last?.dependencies ?? []).map(([path]) => path)]) {
    if (!wanted.has(path)) removeAndPrune(root, path);
  }
  if (!slot.isOwn) removeIgnored(root, dependencies);
  const restore = (): string[] =>
    restoreUnselected(root, selection, (done, total) => onProgress?.({ step: "sources", done, total }));
  const onlyGains = wasIntact && hasSameIndex && last?.selected.every((path) => wanted.has(path));
  const touched = [...(onlyGains ? [] : restore()), ...writeSelected(root, selection)];
  // What was ignored a moment ago may not be now.
  if (touched.some((path) => basename(path) === ".gitignore")) restore();
  noteIndex(slot.root, part);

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

  const record = JSON.stringify({ selected, dependencies: mirrored } satisfies PartRecord);
  if (record === recorded) return;
  replaceFile(recordPath, record);
  // A change in the same tick as ours would leave the stamps as they are.
  Bun.sleepSync(CLOCK_TICK_MS);
}

/** A folder is one entry, with a slash at its end. */
export function ignoredIn(root: string): string[] {
  const listing = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  return new Repository(root).require(listing).stdout.split("\0").filter(Boolean);
}

function removeIgnored(root: string, kept: string[]): void {
  for (const entry of ignoredIn(root)) {
    const path = entry.replace(/\/$/, "");
    if (!kept.includes(path)) remove(join(root, path));
  }
}

export function changedIn(tree: string, part: Part): string[] {
  const { prefix, origin, selection, dependencies } = part;
  const root = join(tree, prefix, ".");
  if (!existsSync(root)) return [prefix || "."];
  resetRepository(root, origin, selection.head, dependencies);
  requireSoundIndex(tree, part);
  const changed = changedSources(root, selection);
  noteIndex(tree, part);
  if (changed.length === 0) writeFileSync(notePath(tree, part, "intact"), selection.head ?? "");
  return changed.map((path) => prefix + path);
}

/** Checks the index if anyone else has written it, and gives whether nobody has. */
function requireSoundIndex(tree: string, part: Part): boolean {
  const root = join(tree, part.prefix, ".");
  const isOurs = systemDisk.read(notePath(tree, part, "index"))?.toString() === indexStamp(root);
  if (!isOurs) checkIndex(root);
  return isOurs;
}

/** Our own `git status` writes the index too. */
function noteIndex(tree: string, part: Part): void {
  writeFileSync(notePath(tree, part, "index"), indexStamp(join(tree, part.prefix, ".")));
}

/** Whether the part was lately found unchanged, at this commit. The note is gone before any command can outdate it. */
function takeIntactNote(tree: string, part: Part): boolean {
  const path = notePath(tree, part, "intact");
  const isRecent = Math.abs(Date.now() - (statOf(path)?.mtimeMs ?? 0)) < TRUSTED_MS;
  const head = systemDisk.read(path)?.toString();
  remove(path);
  return isRecent && head === (part.selection.head ?? "");
}

function notePath(tree: string, { prefix }: Part, kind: "record" | "index" | "intact"): string {
  return join(dirname(tree), `.${kind}-${Bun.hash(prefix).toString(36)}`);
}
