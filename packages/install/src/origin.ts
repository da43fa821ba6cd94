// Where the running program comes from: a copy of the package, or a standalone executable.
//
// The installed hook is the whole program, compiled, so it can run a command several times sooner than the sources can.
// It may do so only for the copy of the package that it was compiled from. To hash the sources at every command would
// cost what was gained, so a stamp beside the hook lists the files, and what `stat` said of them when they were hashed.
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { replaceFile } from "@abreast/events-v3";
import { version } from "../../../package.json";

/** Means nothing in the compiled program. */
export const PACKAGE_ROOT = resolve(import.meta.dir, "../../..");

const SOURCES = ["package.json", "apps/cli/{bin,src}/**/*.ts", "packages/*/src/**/*.{ts,js,css}"];

let hashed: string | undefined;

/** The hash tells apart two programs with one version number: of other sources, or for another release of Bun. */
export function ownVersion(): string {
  if (process.env.ABREAST_BUILD) return process.env.ABREAST_BUILD;
  if (hashed) return hashed;
  const hasher = new Bun.CryptoHasher("sha256").update(Bun.revision);
  for (const file of sources()) hasher.update(`${file}\0`).update(readFileSync(join(PACKAGE_ROOT, file)));
  hashed = `${version}+${hasher.digest("hex").slice(0, 12)}`;
  return hashed;
}

export function ownOrigin(): string {
  return process.env.ABREAST_BUILD ? process.execPath : PACKAGE_ROOT;
}

/** A clone that someone is working on, as opposed to what a package manager or a download put in place. */
export function isBeingEdited(): boolean {
  return !process.env.ABREAST_BUILD && !PACKAGE_ROOT.includes("/node_modules/");
}

/** Whether the hook was once found to be the program of `origin`, and if so which of the two has changed since. */
export function checkStamp(hook: string, origin: string): "none" | "valid" | "origin changed" | "hook changed" {
  const stamp = stampPath(hook, origin);
  if (!existsSync(stamp)) return "none";
  const [ofHook, ofFiles, ...files] = readFileSync(stamp, "utf8").split("\0");
  if (ofHook !== fingerprint([hook])) return "hook changed";
  return ofFiles === fingerprint(files) ? "valid" : "origin changed";
}

/** Notes that the hook is this very program. */
export function writeStamp(hook: string): void {
  // Installing another copy of the package replaces its every file, so one of them stands for all.
  const inPackage = (isBeingEdited() ? sources() : ["package.json"]).map((file) => join(PACKAGE_ROOT, file));
  const files = process.env.ABREAST_BUILD ? [process.execPath] : inPackage;
  const stamp = stampPath(hook, ownOrigin());
  mkdirSync(dirname(stamp), { recursive: true });
  replaceFile(stamp, [fingerprint([hook]), fingerprint(files), ...files].join("\0"));
}

function stampPath(hook: string, origin: string): string {
  return join(dirname(hook), "stamps", Bun.hash(origin).toString(36));
}

/** Has the change time, because a package manager may give every file one fixed modification time. */
function fingerprint(files: readonly string[]): string {
  const facts = files.map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
  });
  return Bun.hash(facts.join()).toString(36);
}

function sources(): string[] {
  return SOURCES.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(PACKAGE_ROOT)]).sort();
}
