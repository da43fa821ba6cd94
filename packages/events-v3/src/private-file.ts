import { chmodSync, lchownSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const DIRECTORY_MODE = 0o700;
const IS_ROOT = process.geteuid?.() === 0;

/** A file's next content, written beside it. */
export interface DraftFile {
  /** Puts it in the file's place. A reader sees all of it or none. */
  commit(): void;
  abandon(): void;
}

/** `mode` is exact. Left out, the umask decides. */
export function draftFile(
  path: string,
  content: string | Uint8Array,
  options: { mode?: number; flush?: boolean } = {},
): DraftFile {
  const draft = `${path}.${process.pid}.tmp`;
  const abandon = (): void => rmSync(draft, { force: true });
  const orAbandon = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      abandon();
      throw error;
    }
  };
  orAbandon(() => {
    writeFileSync(draft, content, options);
    giveToDirectoryOwner(draft);
    if (options.mode !== undefined) chmodSync(draft, options.mode);
  });
  return { commit: () => orAbandon(() => renameSync(draft, path)), abandon };
}

/** Replaces an owner-only file of the state, and makes its directories. */
export function replaceFile(path: string, content: string | Uint8Array, options: { flush?: boolean } = {}): void {
  makePrivateDirectory(dirname(path));
  draftFile(path, content, { mode: 0o600, ...options }).commit();
}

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
