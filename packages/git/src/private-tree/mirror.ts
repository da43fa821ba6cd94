import * as fs from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { codeOf } from "@abreast/events-v3";
import { isInside, statOf } from "../files.ts";
import { realPath } from "../locate.ts";
import { isCache, isInstallMark, relocatorOf } from "./ecosystems.ts";
import { makeFolder, type Places, redirectPath, remove } from "./paths.ts";

// Files are clones where the file system has them, and otherwise copies. Through a hard link, a generator that writes
// in place would change the checkout's file. Through a symbolic link, a package would also find its imports there.
//
// A copy that a command has changed is the tree's own, and so is a file that it has added. Those stay, whatever happens
// to the original, until their package is installed anew in the checkout. What a command has deleted comes back.

/** A larger file is no launcher or record of a package manager's. */
const MOST_RELOCATED_BYTES = 64 * 1024 * 1024;

export interface MirrorOptions {
  places: Places;
  /**
   * A file of the tree is its own only if it changed before this time. After a kill it is when the copying began,
   * since a later file may be half a copy. With 0, the target becomes exactly the source.
   */
  ownBefore: number;
  onFile?: () => void;
}

/** The change times of an original and of its copy, when it was made. A folder's moves when a name in it comes or goes. */
export type Mirrored = [source: number, target: number, entries?: MirroredEntry[]];
type MirroredEntry = [name: string, Mirrored];

interface CopyJob extends MirrorOptions {
  top: string;
}

/** One file or folder on both sides. */
interface PathPair {
  source: string;
  target: string;
  last: Mirrored | undefined;
  /** Nothing has come or gone in the target's folder, so the target is still there. */
  isPresent?: boolean;
  isReinstalled?: boolean;
}

/** Brings `target` up to date with `source`. Undefined if the source is gone. */
export function mirror(source: string, target: string, options: MirrorOptions, last?: Mirrored): Mirrored | undefined {
  return update({ ...options, top: source }, { source, target, last });
}

/** Removes the copies of an original that is gone, or no longer wanted. What is the tree's own stays. */
export function withdraw(target: string, last: Mirrored | undefined, ownBefore: number): void {
  const present = statOf(target);
  const entries = present?.isDirectory() ? last?.[2] : undefined;
  if (!entries || entries.some(([name]) => isInstallMark(`${target}/${name}`))) {
    if (present && (entries || !isOwn(present, last, ownBefore))) remove(target);
    return;
  }
  for (const [name, entry] of entries) withdraw(`${target}/${name}`, entry, ownBefore);
  if (ownBefore === 0 || fs.readdirSync(target).length === 0) remove(target);
}

function isOwn(present: fs.Stats, last: Mirrored | undefined, ownBefore: number): boolean {
  return present.ctimeMs !== last?.[1] && present.ctimeMs < ownBefore;
}

function update(job: CopyJob, pair: PathPair): Mirrored | undefined {
  try {
    const stats = fs.lstatSync(pair.source);
    return stats.isDirectory() ? updateFolder(job, pair, stats) : updateFile(job, pair, stats);
  } catch (error) {
    // The original is gone, or someone is installing in the checkout, or it belongs to a container's user.
    const isGone = ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "") && !statOf(pair.source);
    if (!isGone && !(codeOf(error) === "EACCES" && !isReadable(pair.source))) throw error;
    withdraw(pair.target, pair.last, pair.isReinstalled ? 0 : job.ownBefore);
    return undefined;
  }
}

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function updateFolder(job: CopyJob, pair: PathPair, { ctimeMs }: fs.Stats): Mirrored {
  const { source, target, last } = pair;
  const keepsAllOwn = job.ownBefore === Number.POSITIVE_INFINITY;
  const isPresent = keepsAllOwn && last !== undefined && statOf(target)?.ctimeMs === last[1];
  if (!isPresent) makeFolder(target);
  const known = last?.[2] ?? [];
  let { isReinstalled } = pair;
  let candidates: [name: string, Mirrored | undefined][] = known;
  if (last?.[0] !== ctimeMs || !last[2] || !keepsAllOwn) {
    const names = new Set(fs.readdirSync(source).filter((name) => !isCache(`${target}/${name}`)));
    const lastOf = new Map(known);
    candidates = [...new Set([...lastOf.keys(), ...names])].map((name) => [name, lastOf.get(name)]);
    isReinstalled ||= candidates.some(
      ([name]) => isInstallMark(`${target}/${name}`) && !isSame(`${source}/${name}`, `${target}/${name}`),
    );
    const strays = keepsAllOwn ? [] : fs.readdirSync(target).filter((name) => !names.has(name) && !lastOf.has(name));
    for (const name of strays) withdraw(`${target}/${name}`, undefined, job.ownBefore);
  }

  const entries: MirroredEntry[] = [];
  for (const [name, last] of candidates) {
    const inner = { source: `${source}/${name}`, target: `${target}/${name}`, last, isPresent, isReinstalled };
    const entry = update(job, inner);
    if (entry) entries.push([name, entry]);
  }
  const isAsItWas = entries.length === known.length && entries.every(([, entry], at) => entry === known[at]?.[1]);
  return isPresent && isAsItWas && last[0] === ctimeMs ? last : [ctimeMs, fs.lstatSync(target).ctimeMs, entries];
}

function isSame(source: string, target: string): boolean {
  const [a, b] = [statOf(source), statOf(target)];
  if (!a?.isFile() || !b?.isFile()) return a?.isDirectory() === b?.isDirectory();
  return fs.readFileSync(source).equals(fs.readFileSync(target));
}

function updateFile(job: CopyJob, pair: PathPair, stats: fs.Stats): Mirrored | undefined {
  const { source, target, last } = pair;
  const isUnchanged = last?.[0] === stats.ctimeMs;
  if (isUnchanged && pair.isPresent) return last;
  const present = statOf(target);
  if (isUnchanged && present?.ctimeMs === last[1]) return last;
  // A link that leads elsewhere now is an upgrade by pnpm. A lone file has no package that could be replaced.
  const givesWay = pair.isReinstalled || (last !== undefined && (stats.isSymbolicLink() || source === job.top));
  if (present && isOwn(present, last, job.ownBefore) && (isUnchanged || !givesWay)) return [stats.ctimeMs, 0];

  if (present) remove(target);
  const relocate = stats.size > MOST_RELOCATED_BYTES ? undefined : relocatorOf(source);
  if (stats.isSymbolicLink()) fs.symlinkSync(linkTarget(job, source, target), target);
  else if (!stats.isFile()) return undefined;
  else {
    const content = relocate && fs.readFileSync(source, "latin1");
    const relocated = content && !content.includes("\0") && relocate(content, { source, target, places: job.places });
    if (relocated) fs.writeFileSync(target, relocated, { encoding: "latin1", mode: stats.mode });
    else fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
    // Make would take an old build's output, with today's date, for newer than the sources.
    fs.utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
  job.onFile?.();
  return [stats.ctimeMs, fs.lstatSync(target).ctimeMs];
}

/** A link into the checkout, as a workspace package's is, leads to the same place in the private tree. */
function linkTarget({ top, places }: CopyJob, source: string, target: string): string {
  const destination = resolve(dirname(source), fs.readlinkSync(source));
  if (isInside(destination, top)) return relative(dirname(source), destination) || ".";
  // `npm link` goes out to a global folder, and from there back into the checkout.
  const there = redirectPath(destination, places) ?? redirectPath(realPath(destination), places);
  return there ? relative(dirname(target), there) || "." : destination;
}
