import * as fs from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { codeOf } from "@abreast/events-v3";
import { statOf } from "../files.ts";
import { isInside, makeFolder, remove } from "./paths.ts";

// Folders are made anew and their files are hard links. Through a symbolic link, an install or an `rm` would empty
// the original, and a package would find its own imports in the checkout, where the peers' work is.

/** A larger file is not worth a copy. */
const MOST_COPIED_BYTES = 32 * 1024 * 1024;

/** Each tree has its own: they are written in place, and hold what was built from its sources. */
const CACHE = /\/(__pycache__|node_modules\/\.(cache|vite|vite-temp|vitest|tmp|astro))$/;
/** Launchers, editable installs and the package managers' records, which name the checkout by its absolute path. */
const NAMES_CHECKOUT = /\/(\.bin\/[^/]+|node_modules\/\.[^/]+|site-packages\/[^/]+|pyvenv\.cfg)$/;
/** What tools generate beside the packages, as `prisma generate` does. */
const GENERATED = /\/node_modules\/\.(?!(pnpm|bun|store|deno)\/)/;

export interface MirrorOptions {
  /** The checkout's root, and the private tree's. */
  from: string;
  to: string;
  /** Whether a folder's files may be hard links. */
  shares: boolean;
  onFile?: () => void;
}

/** What was mirrored, so that the next run lists only the folders that have changed on either side. */
export interface Mirrored {
  stamp: string;
  /** Of a folder: its folders and copied files. Any other change in it shows in its own stamp. */
  entries?: [name: string, Mirrored][];
}

interface Job extends MirrorOptions {
  top: string;
  /** A virtual environment's scripts name its interpreter. */
  scripts: string | undefined;
  canLink: boolean;
}

/** Makes `target` what `source` is, or leads to. Undefined if the source is gone. */
export function mirror(source: string, target: string, options: MirrorOptions, last?: Mirrored): Mirrored | undefined {
  if (!fs.existsSync(source)) return undefined;
  const top = fs.realpathSync(source);
  const scripts = fs.existsSync(`${top}/pyvenv.cfg`) ? `${top}/bin` : undefined;
  const isFolder = fs.statSync(top).isDirectory();
  return update({ ...options, shares: options.shares && isFolder, top, scripts, canLink: true }, top, target, last);
}

function update(job: Job, source: string, target: string, last: Mirrored | undefined): Mirrored | undefined {
  try {
    const stats = fs.lstatSync(source);
    const stamp = (): string => `${stampOf(stats)} ${stampOf(statOf(target))}`;
    if (last?.stamp === stamp() && !last.entries) return last;
    if (last?.stamp === stamp() && last.entries) {
      const entries = last.entries.flatMap(([name, entry]) => updateEntry(job, source, target, name, entry));
      if (entries.every(([, entry], at) => entry === last.entries?.[at]?.[1])) return last;
      return { stamp: stamp(), entries };
    }
    if (!stats.isDirectory()) return placeFile(job, source, target, stats) ? { stamp: stamp() } : undefined;
    const entries = updateFolder(job, source, target, new Map(last?.entries));
    return { stamp: stamp(), entries };
  } catch (error) {
    // Someone is installing in the checkout. The folder's stamp has changed, so the next run catches up.
    if (codeOf(error) === "ENOENT" && !statOf(source)) return undefined;
    throw error;
  }
}

function updateEntry(job: Job, source: string, target: string, name: string, last?: Mirrored): [string, Mirrored][] {
  const entry = update(job, `${source}/${name}`, `${target}/${name}`, last);
  return entry ? [[name, entry]] : [];
}

function updateFolder(job: Job, source: string, target: string, last: Map<string, Mirrored>): [string, Mirrored][] {
  const namesIn = (folder: string): string[] =>
    fs.readdirSync(folder).filter((name) => !CACHE.test(`${target}/${name}`));
  makeFolder(target);
  const names = new Set(namesIn(source));
  for (const name of namesIn(target)) if (!names.has(name)) remove(`${target}/${name}`);
  return [...names].flatMap((name) => updateEntry(job, source, target, name, last.get(name)));
}

/** Whether it made a copy, which has to be watched on both sides. */
function placeFile(job: Job, source: string, target: string, stats: fs.Stats): boolean {
  const present = statOf(target);
  if (present?.ino === stats.ino && present.dev === stats.dev) return false;
  if (present) remove(target);
  job.onFile?.();
  if (stats.isSymbolicLink()) fs.symlinkSync(linkTarget(job, source, target), target);
  if (!stats.isFile()) return false;

  const isLarge = stats.size > MOST_COPIED_BYTES;
  const namesCheckout = !isLarge && (NAMES_CHECKOUT.test(target) || dirname(source) === job.scripts);
  const isShared = isLarge || (job.shares && !namesCheckout && !GENERATED.test(target));
  if (isShared && hardLink(job, source, target)) return false;
  if (isLarge) fs.symlinkSync(source, target);
  else if (namesCheckout) fs.writeFileSync(target, redirected(job, fs.readFileSync(source)), { mode: stats.mode });
  else fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  return true;
}

function hardLink(job: Job, source: string, target: string): boolean {
  try {
    if (job.canLink) fs.linkSync(source, target);
  } catch (error) {
    // Another file system or mount, as in a sandbox, or another user's files.
    if (!["EXDEV", "EPERM", "EMLINK", "ENOTSUP", "EROFS"].includes(codeOf(error) ?? "")) throw error;
    job.canLink = false;
  }
  return job.canLink;
}

/** A link into the checkout, as a workspace package's is, leads to the same place in the private tree. */
function linkTarget({ top, from, to }: Job, source: string, target: string): string {
  const destination = resolve(dirname(source), fs.readlinkSync(source));
  if (isInside(destination, top)) return relative(dirname(source), destination) || ".";
  if (!isInside(destination, from)) return destination;
  return relative(dirname(target), to + destination.slice(from.length)) || ".";
}

function redirected({ from, to }: Job, content: Buffer): Buffer {
  if (content.includes(0)) return content;
  const bytes = (text: string): string => Buffer.from(text).toString("latin1");
  const checkout = new RegExp(`(?<![\\w.-])${RegExp.escape(bytes(from))}(?![\\w.-])`, "g");
  return Buffer.from(content.toString("latin1").replace(checkout, to), "latin1");
}

/** A folder's change time moves whenever a name in it is added, removed or replaced. */
function stampOf(stats: fs.Stats | undefined): string {
  return stats ? `${stats.ino}-${stats.ctimeMs}` : "";
}
