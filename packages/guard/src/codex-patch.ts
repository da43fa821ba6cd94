export interface PatchedFile {
  path: string;
  /** The patch deletes the file or moves it away. */
  removed: boolean;
}

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/;

/** Every path, as written, that an `apply_patch` text adds, updates, deletes, or moves to or from. */
export function readCodexPatch(patch: string): PatchedFile[] {
  const files: PatchedFile[] = [];
  let updating = false;
  for (const line of patch.split("\n")) {
    // Codex forgives an indented header, except inside an update, where that is a line of context.
    const [, action, path]: (string | undefined)[] = HEADER.exec(updating ? line.trimEnd() : line.trim()) ?? [];
    if (path === undefined) continue;
    const previous = files.at(-1);
    if (action === "Move to" && previous) previous.removed = true;
    files.push({ path: path.trim(), removed: action === "Delete File" });
    updating = action === "Update File" || action === "Move to";
  }
  return files;
}
