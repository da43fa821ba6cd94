import { join } from "node:path";
import { nearestCheckout } from "@abreast/git";
import { type Operation, readBytes, remove, targetOf, writeBytes } from "./operations.ts";

const NOTE = "# abreast: this file holds a path of this machine\n";

/** The `info/exclude` files that govern these roots. Worktrees share one; a submodule has its own. */
export function excludeFiles(roots: readonly string[]): string[] {
  const checkouts = roots.flatMap((root) => nearestCheckout(root, ({ worktree }) => worktree.root === root) ?? []);
  return [...new Set(checkouts.map(({ commonDir }) => targetOf(join(commonDir, "info/exclude"))))];
}

export function addExclusions(exclude: string, files: readonly string[]): Operation[] {
  const text = readBytes(exclude) ?? "";
  const missing = files.filter((file) => !text.split(/\r?\n/).includes(`/${file}`));
  if (missing.length === 0) return [];
  // Above a last line that has no line break, so that taking ours out gives back the very same bytes.
  const at = text.lastIndexOf("\n") + 1;
  return [writeBytes(exclude, text.slice(0, at) + missing.map(exclusion).join("") + text.slice(at))];
}

export function removeExclusions(exclude: string, files: readonly string[], weCreatedIt: boolean): Operation[] {
  const text = readBytes(exclude) ?? "";
  const rest = files.reduce((left, file) => left.replace(exclusion(file), ""), text);
  if (rest === text) return [];
  return [rest === "" && weCreatedIt ? remove(exclude) : writeBytes(exclude, rest)];
}

function exclusion(file: string): string {
  return `${NOTE}/${file}\n`;
}
