import type { Mode, Version } from "@abreast/changes";
import type { Reading } from "@abreast/coord";
import { MOST_PATHSPECS, type Repository, readTreeListing } from "@abreast/git";
import { MOST_BYTES_A_FILE, standIn, versionOf } from "./working-files.ts";

/** A file of one repository, by its path from that repository's root. */
export interface WorkingFile {
  path: string;
  reading: Reading;
  /** Git says that it is as HEAD has it. */
  isClean: boolean;
}

interface Blob {
  id: string;
  mode: Mode;
  size: number;
}

/**
 * A commit's versions of the files, by path, as they would be in the working tree: between a blob and a file stand
 * line-end conversion and filters, which only git knows. Undefined when git cannot say.
 */
export function versionsAt(
  git: Repository,
  commit: string,
  files: readonly WorkingFile[],
): Map<string, Version | undefined> | undefined {
  const blobs = commit ? blobsAt(git, commit, files) : new Map<string, Blob>();
  const small = [...(blobs ?? [])].flatMap(([path, blob]) => (blob.size <= MOST_BYTES_A_FILE ? { path, ...blob } : []));
  const read = git.objects.checkedOutAll(small);
  if (!blobs || !read) return undefined;
  const contents = new Map(small.map(({ path }, at) => [path, read[at]]));

  const versionAt = (file: WorkingFile): Version | undefined => {
    const blob = blobs.get(file.path);
    const working = file.reading.version;
    if (!blob) return undefined;
    const isModeChanged = working !== undefined && working.mode !== blob.mode && working.mode !== "120000";
    const mode = isModeChanged && !git.trustsModes() ? working.mode : blob.mode;
    const content = contents.get(file.path);
    const version = content ? versionOf(content, mode).version : standIn(blob.id, mode);
    return working && working.text !== version.text ? likeWorking(git, file, blob, version, working) : version;
  };
  return new Map(files.map((file) => [file.path, versionAt(file)]));
}

/** A file with LF and one with CRLF can give the same blob. This gives the form that is nearest to the working file. */
function likeWorking(git: Repository, file: WorkingFile, blob: Blob, version: Version, working: Version): Version {
  const mayBeBlob = file.isClean || blob.size > MOST_BYTES_A_FILE;
  if (mayBeBlob && git.ask(["hash-object", "--", file.path])?.trim() === blob.id)
    return { ...version, text: working.text };
  return git.objects.withLineEndsOf({ path: file.path, id: blob.id }, version, working);
}

function blobsAt(git: Repository, commit: string, files: readonly WorkingFile[]): Map<string, Blob> | undefined {
  const paths = new Set(files.map(({ path }) => path));
  const only = paths.size > MOST_PATHSPECS ? [] : paths;
  const listing = git.ask(["--literal-pathspecs", "ls-tree", "-r", "-l", "-z", commit, "--", ...only]);
  if (listing === undefined) return undefined;
  const blobs = new Map<string, Blob>();
  for (const [path, { mode: bits, id, size }] of readTreeListing(listing)) {
    const mode = bits === "100755" || bits === "120000" ? bits : "100644";
    if (paths.has(path) && size !== undefined && bits !== "160000") blobs.set(path, { id, mode, size });
  }
  return blobs;
}
