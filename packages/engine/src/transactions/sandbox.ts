import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Checkout, statOf } from "@abreast/git";
import { Declined } from "../problems.ts";

// A command that cannot write the state, as in a sandbox, leaves what it has to say in /tmp, for a hook to record.

/** The checkout's place in /tmp. The folder above it is made if need be. */
export function sandboxFolder(checkout: Checkout): string {
  const folder = pathFor(checkout);
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  if (!isPrivate(dirname(folder))) throw new Declined({ why: "not_private", path: dirname(folder) });
  return folder;
}

/** For a reader: undefined if no sandbox can have left anything. */
export function sandboxFolderIfAny(checkout: Checkout): string | undefined {
  const folder = pathFor(checkout);
  return isPrivate(dirname(folder)) ? folder : undefined;
}

/** Under `/tmp` itself, because a sandbox and its hooks may each have their own TMPDIR. */
function pathFor({ stateDir }: Checkout): string {
  return `/tmp/abreast-${process.getuid?.()}/${Bun.hash(stateDir).toString(16)}`;
}

/** Anyone can create a directory in `/tmp`, and could speak for our sessions through it. */
function isPrivate(dir: string): boolean {
  const stats = statOf(dir);
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}
