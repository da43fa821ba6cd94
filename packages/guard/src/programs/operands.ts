import { join, relative } from "node:path";
import type { ProgramCall } from "../call.ts";
import type { SimulatedDisk } from "../disk.ts";
import { beneath } from "../files.ts";
import { type Allowed, realDisk } from "../narrow.ts";

interface Reach {
  /** The program follows a link that it is given. */
  follow: boolean;
  /** The files that it reaches, when that is not all of those under its operands. */
  only?: ReadonlySet<string>;
}

/** Offers the call again as `before`, those of its operands that are allowed, and `after`. A program that removes files calls this first. */
export function offerOperands(
  call: ProgramCall,
  before: string[],
  words: string[],
  reach: Reach,
  after: string[] = [],
): void {
  const { cwd } = call.scope;
  const { effects } = call.simulation;
  const earlier = effects.length;
  call.offer((allowed) => {
    const disk = realDisk();
    // What the line has already removed must not be named again.
    for (const { kind, path } of effects.slice(0, earlier)) {
      if (kind === "delete" && call.simulation.disk.kind(path) === "missing") disk.put(path, { kind: "missing" });
    }
    const kept = words.flatMap((word) => allowedWords(disk, cwd, word, reach, allowed));
    const operands = kept.map((word) => (word.startsWith("-") ? `./${word}` : word));
    return operands.length > 0 ? [call.program, ...before, ...operands, ...after] : undefined;
  });
}

/** The word itself if all that it reaches is allowed, or else the largest pieces of it that are. */
function allowedWords(
  disk: SimulatedDisk,
  cwd: string,
  word: string,
  { follow, only }: Reach,
  allowed: Allowed,
): string[] {
  const root = disk.resolve(cwd, word, follow);
  if (root === undefined) return [word];
  if (disk.kind(root) !== "directory") return disk.kind(root) === "device" || allowed(root) ? [word] : [];
  const pieces = (path: string): string[] => {
    const isDirectory = disk.kind(path) === "directory";
    const files = (isDirectory ? disk.filesUnder(path) : [path])?.filter((file) => only?.has(file) ?? true);
    if (!files || (only && files.length === 0)) return [];
    if (files.every(allowed)) return [path === root ? word : beneath(word === "." ? "" : word, relative(root, path))];
    return disk.list(path).flatMap((name) => (name === ".git" ? [] : pieces(join(path, name))));
  };
  return pieces(root);
}
