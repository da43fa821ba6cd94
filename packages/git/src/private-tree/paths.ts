import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemDisk } from "@abreast/events-v3";
import { statOf } from "../files.ts";

// A command can leave anything in a private tree, links into the checkout included. Nothing here follows one.

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The folders that lead to a relative path, outermost first. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [...parentsOf(parent), parent];
}

/** Makes it a real folder, whatever is there. */
export function makeFolder(path: string): void {
  if (statOf(path)?.isDirectory()) return;
  rmSync(path, { force: true });
  mkdirSync(path);
}

export function makeParents(root: string, path: string): void {
  for (const parent of parentsOf(path)) makeFolder(join(root, parent));
}

export function hasRealParents(root: string, path: string): boolean {
  return parentsOf(path).every((parent) => statOf(join(root, parent))?.isDirectory());
}

export function remove(path: string | Buffer): void {
  rmSync(path, { recursive: true, force: true });
}

/** As git does, it also removes the folders that this leaves empty. */
export function removeAndPrune(root: string, path: string): void {
  if (!hasRealParents(root, path)) return;
  remove(join(root, path));
  for (const parent of parentsOf(path).reverse()) {
    if (systemDisk.list(join(root, parent)).length > 0) return;
    rmdirSync(join(root, parent));
  }
}
