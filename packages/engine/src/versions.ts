import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { baseOf, type Version, type Weave } from "@abreast/changes";
import type { FileRef } from "@abreast/coord";
import type { Selection } from "@abreast/git";
import { contentOf, fileMode, parentsOf, Repository, statOf } from "@abreast/git";
import { quotedPath } from "@abreast/render";
import type { Access } from "./access/access.ts";
import { nameIn } from "./access/working-files.ts";
import { CliError } from "./errors.ts";
import { contentOfCopy, copiesOf } from "./rescue/copies.ts";
import { permissionsFor, writeWorkingFile } from "./rescue/put-back.ts";

/** One version of a file, taken from its weave. */
export interface Taken {
  file: FileRef;
  weave: Weave;
  version: Version | undefined;
}

/** The files must be of the checkout's own worktree, and not of a repository nested in it. */
export function selectionOf(access: Access, taken: readonly Taken[]): Selection {
  const { name, root } = access.checkout.worktree;
  const head = access.headOf({ worktree: name });
  if (head === undefined) throw new CliError("Git cannot say which commit HEAD is.", "See git status.");
  const changed = taken.filter(({ weave, version }) => !Bun.deepEquals(version, baseOf(weave)));
  const entries = new Repository(root).objects.entriesOf(
    head,
    changed.map(({ file }) => file.path),
  );
  const files = changed.map(({ file, weave, version }) => {
    // Where git does not trust the file system's modes, HEAD's may not be the base's.
    const kept = version?.mode === baseOf(weave)?.mode ? fileMode(entries.get(file.path)) : undefined;
    const content = version && contentOfVersion(access, file, weave, version);
    return { path: file.path, content, mode: kept ?? version?.mode ?? "100644" };
  });
  return { head: head || undefined, files };
}

/** Throws if other files than those `leaving` stand where this one, or a folder that leads to it, would go. */
export function requireRoom(access: Access, file: FileRef, leaving: ReadonlySet<string>): void {
  const inside = access.isFolder(file) ? readdirSync(access.files.pathOf(file) ?? "", { recursive: true }) : [];
  const obstacle = [...parentsOf(file.path), ...inside.map((name) => `${file.path}/${name}`)].find(
    (path) => !leaving.has(path) && access.files.stat({ ...file, path }),
  );
  if (obstacle === undefined) return;
  throw new CliError(
    `${quotedPath(file.path)} cannot come back while ${quotedPath(obstacle)} is in its way, so nothing was done.`,
    "Leave it out by naming the others after --.",
  );
}

/** Finds the content, and gives the step that makes the working file so. A folder that this leaves empty goes, as in git. */
export function writeVersion(access: Access, { file, weave, version }: Taken): () => void {
  const path = access.files.pathOf(file) ?? "";
  const root = access.files.worktree(file.worktree)?.root ?? "";
  const now = access.read(file);
  if (Bun.deepEquals(now.version, version)) return () => {};
  if (!version) {
    return () => {
      rmSync(path);
      for (
        let dir = dirname(path);
        dir !== root && dir !== process.cwd() && readdirSync(dir).length === 0;
        dir = dirname(dir)
      )
        rmdirSync(dir);
    };
  }
  const content = contentOfVersion(access, file, weave, version);
  const [copy] = now.version ? [] : copiesOf(access.checkout).of(file);
  return () => {
    removeEmptyFolder(path);
    writeWorkingFile(path, content, permissionsFor(version.mode, copy?.mode ?? now.permissions));
  };
}

/** It may hold other empty folders. With a file in it, this throws. */
function removeEmptyFolder(path: string): void {
  if (!statOf(path)?.isDirectory()) return;
  for (const name of readdirSync(path)) removeEmptyFolder(`${path}/${name}`);
  rmdirSync(path);
}

export function contentOfVersion(access: Access, file: FileRef, weave: Weave, version: Version): Buffer {
  const name = nameIn(version);
  if (name === undefined) return Buffer.from(version.text, "latin1");
  const [path, stats] = [access.files.pathOf(file), access.files.stat(file)];
  const copy = copiesOf(access.checkout).find(file, name);
  const content =
    (path && stats && access.read(file).version?.text === version.text && contentOf(path, stats)) ||
    (copy && contentOfCopy(copy)) ||
    (baseOf(weave)?.text === version.text && contentInHead(access, file));
  if (content) return content;
  throw new CliError(`That version of ${quotedPath(file.path)} has no copy: it was too large, or has expired.`);
}

function contentInHead(access: Access, file: FileRef): Buffer | undefined {
  const repository = access.repositoryOf(file);
  const root = access.files.pathOf({ ...file, path: repository ?? "" }) ?? "";
  const path = repository ? file.path.slice(repository.length + 1) : file.path;
  const entry = new Repository(root).objects.entriesOf("HEAD", [path]).get(path);
  return entry && new Repository(root).objects.checkedOut(path, entry);
}
