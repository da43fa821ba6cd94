import { currentOf, isSameVersion, merge, record, type Version, weaveOf } from "@abreast/changes";
import type { SelectedFile } from "@abreast/git";
import { type Entry, fileMode, Repository } from "@abreast/git";

export function versionOf({ content, mode }: SelectedFile): Version | undefined {
  return content && { text: content.toString("latin1"), mode };
}

export function fileOf(path: string, version: Version | undefined): SelectedFile {
  return { path, content: version && Buffer.from(version.text, "latin1"), mode: version?.mode ?? "100644" };
}

/** As a checkout would write it, or with the line ends of `like` if git stores both alike. A submodule has none. */
export function versionAt(root: string, path: string, entry: Entry | undefined, like?: Version): Version | undefined {
  const mode = fileMode(entry);
  if (!entry || !mode) return undefined;
  const version = { text: new Repository(root).objects.checkedOut(path, entry).toString("latin1"), mode };
  return like ? new Repository(root).objects.withLineEndsOf({ path, id: entry.id }, version, like) : version;
}

/**
 * A three-way merge. Unlike git's, it takes changes to neighbouring lines, and lines that both add in one place.
 * Where they conflict, ours wins.
 */
export function mergeVersions(
  path: string,
  { base, ours, theirs }: Record<"base" | "ours" | "theirs", Version | undefined>,
): { version: Version | undefined; conflicts: boolean } {
  if (isSameVersion(base, ours)) return { version: theirs, conflicts: false };
  if (isSameVersion(base, theirs) || isSameVersion(ours, theirs)) return { version: ours, conflicts: false };
  const { weave } = record({ weave: weaveOf(path, base), next: ours, author: "ours", how: "edit" });
  const merged = merge(weave, theirs);
  const conflicts = merged.conflicts.size > 0;
  return { version: conflicts && !theirs ? ours : currentOf(merged.weave), conflicts };
}
