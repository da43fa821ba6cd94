import {
  authorsOf,
  baseOf,
  currentOf,
  isSameVersion,
  merge,
  record,
  type Version,
  type Weave,
  weaveOf,
} from "@abreast/changes";
import { nameIn } from "@abreast/coord";
import type { SelectedFile } from "@abreast/git";
import { type Entry, fileMode, Repository } from "@abreast/git";
import { versionOf as storedVersion } from "../access/working-files.ts";
import { readWorkingFile } from "./working-file.ts";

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

/** A stored weave only names the content of a binary or large file. A merge that is to be written needs the bytes. */
export function withContent(root: string, weave: Weave, head: string | undefined): Weave {
  const { path } = weave;
  const [base, current] = [baseOf(weave), currentOf(weave)];
  if (![base, current].some((version) => version && nameIn(version) !== undefined)) return weave;
  const text = current && readWorkingFile(root, path).text;
  const working = current && text !== undefined ? { ...current, text } : undefined;
  return asOneChange(
    weave,
    versionAt(root, path, new Repository(root).objects.entriesOf(head, [path]).get(path)),
    working,
  );
}

/** The reverse of `withContent`. */
export function asStored(weave: Weave): Weave {
  const versions = [baseOf(weave), currentOf(weave)];
  const [base, current] = versions.map(
    (one) => one && storedVersion(Buffer.from(one.text, "latin1"), one.mode).version,
  );
  return isSameVersion(base, versions[0]) && isSameVersion(current, versions[1])
    ? weave
    : asOneChange(weave, base, current);
}

function asOneChange(weave: Weave, base: Version | undefined, next: Version | undefined): Weave {
  const [author] = authorsOf(weave);
  const start = weaveOf(weave.path, base);
  return author ? record({ weave: start, next, author, how: "edit" }).weave : start;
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
