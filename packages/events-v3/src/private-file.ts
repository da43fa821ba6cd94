import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { giveToDirectoryOwner, makePrivateDirectory } from "./ownership.ts";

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
