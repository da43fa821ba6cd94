import { join } from "node:path";
import { type Author, authorsOf, currentOf, type Weave } from "@abreast/changes";
import { contentOf, type EntryChange, fileMode, parentsOf, Repository, statOf } from "@abreast/git";

/** One of upstream's changes. */
export type Incoming = EntryChange & { renamedTo?: string | undefined };

/** Work that stands in upstream's way: some authors' changes, an ignored file, or what is only in the index. */
export interface FileConflict {
  path: string;
  cause: Author[] | "ignored" | "staged";
}

/** Finding renames is slow, so it is done only if a file that `matters` is gone. */
export function incomingChanges(
  root: string,
  from: string | undefined,
  to: string,
  matters: (path: string) => boolean,
): Map<string, Incoming> {
  const changes = new Repository(root).objects.changesBetween(from, to);
  const command = ["diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", `${from}`, to];
  const listed = changes.some(({ path, after }) => !after && matters(path))
    ? new Repository(root).require(command).stdout
    : "";
  const renames = new Map([...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, old, next]) => [old, next]));
  return new Map(changes.map((change) => [change.path, { ...change, renamedTo: renames.get(change.path) }]));
}

/** Those of the paths that a pull would write to, or needs to be a folder, or a file above. */
export function pathsReached(root: string, from: string | undefined, to: string, paths: readonly string[]): string[] {
  const files = new Set(new Repository(root).objects.changesBetween(from, to).map(({ path }) => path));
  const folders = new Set([...files].flatMap(parentsOf));
  return paths.filter((path) => folders.has(path) || [path, ...parentsOf(path)].some((place) => files.has(place)));
}

/** What lies where upstream's new files go. Git itself would overwrite an ignored file without a word. */
export function obstacles(
  root: string,
  incoming: ReadonlyMap<string, Incoming>,
  uncommitted: ReadonlyMap<string, Weave>,
): FileConflict[] {
  const added = [...incoming.values()].filter(({ before, after }) => !before && fileMode(after));
  const [files, folders] = [
    new Set(added.map(({ path }) => path)),
    new Set(added.flatMap(({ path }) => parentsOf(path))),
  ];
  const clashing = [...uncommitted.values()].filter(
    (weave) =>
      (folders.has(weave.path) || parentsOf(weave.path).some((parent) => files.has(parent))) && currentOf(weave),
  );
  const isUnknown = (path: string): boolean => !uncommitted.has(path) && !incoming.get(path)?.before;
  const isInTheWay = (path: string): boolean => {
    const stats = statOf(join(root, path));
    const entry = incoming.get(path)?.after;
    if (!stats || !entry) return stats?.isDirectory() === false;
    if (!stats.isDirectory())
      return !contentOf(join(root, path), stats)?.equals(new Repository(root).objects.checkedOut(path, entry));
    return (
      new Repository(root).require([
        "--literal-pathspecs",
        "ls-files",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--",
        path,
      ]).stdout !== ""
    );
  };
  return [
    ...clashing.map((weave) => ({ path: weave.path, cause: authorsOf(weave) })),
    ...[...files, ...folders]
      .filter((path) => isUnknown(path) && isInTheWay(path))
      .map((path): FileConflict => ({ path, cause: "ignored" })),
  ];
}
