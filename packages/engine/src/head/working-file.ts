import { join } from "node:path";
import type { Mode, Version } from "@abreast/changes";
import { contentOf, removeAndPrune, stampOf, statOf } from "@abreast/git";
import { permissionsFor, writeWorkingFile } from "../rescue/put-back.ts";

/** A change to a working file, in a form that JSON carries. */
export interface FileWrite {
  path: string;
  /** In base64. Undefined removes the file. */
  content: string | undefined;
  mode: Mode;
  /** What the file had when the change was planned. */
  stamp: string;
}

/** The stamp is taken first, so that any later edit shows in it. */
export function readWorkingFile(root: string, path: string): { text: string | undefined; stamp: string } {
  const stats = statOf(join(root, path));
  return { stamp: stampOf(stats), text: stats && contentOf(join(root, path), stats)?.toString("latin1") };
}

/** Undefined if the file is no longer `from`. */
export function planWrite(
  root: string,
  path: string,
  from: Version | undefined,
  to: Version | undefined,
): FileWrite | undefined {
  const { text, stamp } = readWorkingFile(root, path);
  if (text !== from?.text) return undefined;
  const content = to && Buffer.from(to.text, "latin1").toString("base64");
  return { path, content, mode: to?.mode ?? "100644", stamp };
}

export function performWrite(root: string, { path, content, mode }: FileWrite): void {
  const old = statOf(join(root, path));
  if (content !== undefined) {
    writeWorkingFile(join(root, path), Buffer.from(content, "base64"), permissionsFor(mode, old?.mode ?? 0));
  } else if (old && !old.isDirectory()) removeAndPrune(root, path);
}
