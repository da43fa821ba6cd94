import type { Claim, FileRef, View } from "./view.ts";

/** A worktree's name cannot hold a slash, so the first one divides the key. */
export function fileKey(file: { worktree?: string; path: string }): string {
  return `${file.worktree ?? ""}/${file.path}`;
}

export function fileOf(key: string): FileRef {
  const slash = key.indexOf("/");
  return { worktree: key.slice(0, slash), path: key.slice(slash + 1) };
}

/** A file as events give it, which leave out the main worktree's empty name. */
export function fileFields({ worktree, path }: FileRef): { worktree?: string; path: string } {
  return worktree ? { worktree, path } : { path };
}

export interface Holding {
  file: FileRef;
  claim: Claim;
}

export function holdings(view: View, accepts: (claim: Claim, key: string) => boolean = () => true): Holding[] {
  const found: Holding[] = [];
  for (const key in view.claims) {
    const claim = view.claims[key];
    if (claim && accepts(claim, key)) found.push({ file: fileOf(key), claim });
  }
  return found;
}

export function holdingsOf(view: View, files: readonly FileRef[]): Holding[] {
  return files.flatMap((file) => {
    const claim = view.claims[fileKey(file)];
    return claim ? [{ file, claim }] : [];
  });
}

/** Each holder's paths, newest claim first. */
export function pathsByHolder(view: View): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  // Claims are kept in the order in which they were taken.
  for (const key of Object.keys(view.claims).reverse()) {
    const holder = view.claims[key]?.holder ?? "";
    const held = paths.get(holder) ?? [];
    held.push(key.slice(key.indexOf("/") + 1));
    paths.set(holder, held);
  }
  return paths;
}
