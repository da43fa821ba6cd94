import { lchownSync, mkdirSync, statSync } from "node:fs";

const DIRECTORY_MODE = 0o700;
const IS_ROOT = process.geteuid?.() === 0;

/** The state's files are owner-only, so those that root makes in another's checkout would lock its owner out. */
export function giveToDirectoryOwner(path: string): void {
  if (!IS_ROOT) return;
  const { uid, gid } = statSync(path.slice(0, path.lastIndexOf("/") + 1));
  if (uid !== 0) lchownSync(path, uid, gid);
}

/** Makes an owner-only directory, with those above it. */
export function makePrivateDirectory(path: string): void {
  const first = mkdirSync(path, { recursive: true, mode: DIRECTORY_MODE });
  for (let made = first; made !== undefined; made = below(made, path)) giveToDirectoryOwner(made);
}

function below(directory: string, path: string): string | undefined {
  const next = /^\/[^/]+/.exec(path.slice(directory.length));
  return next ? directory + next[0] : undefined;
}
