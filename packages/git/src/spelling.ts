import { readdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, systemDisk } from "@abreast/events-v3";
import { stampOf, statOf } from "./files.ts";
import { nearestCheckout } from "./locate.ts";
import { Repository } from "./repository.ts";

// On macOS, `SRC/A.ts` and `src/a.ts` are one file, and so are the composed and decomposed forms of `café.md`. Such a
// file has one spelling on disk and one name in git, and the two can differ: after `mv a.ts A.ts` git still calls it
// `a.ts`, and only after `git mv` is it `A.ts`. Every path that we keep is the name in git.

/** After this many searches of the index's bytes, it is quicker to have git list the index. */
const MOST_SEARCHES = 16;

const spellings = new Map<string, Spelling>();

export function spellingIn(root: string): Spelling {
  const known = spellings.get(root) ?? new Spelling(root);
  spellings.set(root, known);
  return known;
}

/** Whether a file of that very name is known to exist, or with a slash at the end, a folder. */
export type IsKnown = (path: string) => boolean;

/** The paths of one worktree, from its root. Where every spelling is another file, as on Linux, it costs one `stat` in all. */
export class Spelling {
  readonly ignoresCase: boolean;
  /** Several spellings can lead to one file. A Mac's volume ignores Unicode form even if it is case-sensitive. */
  readonly isLoose: boolean;
  private precomposes: boolean | undefined;
  private readonly folders = new Map<string, { stamp: string; names: Map<string, string> }>();
  private readonly indexes = new Map<string, IndexNames>();

  constructor(readonly root: string) {
    // The disk is asked, since `core.ignoreCase` is wrong in a repository that was copied from another system.
    this.ignoresCase = statOf(join(root, ".GIT")) !== undefined;
    this.isLoose = this.ignoresCase || process.platform === "darwin";
  }

  /** The same for all the spellings of one path. */
  readonly key = (path: string): string => {
    if (!this.isLoose) return path;
    return this.ignoresCase ? path.normalize().toLowerCase() : path.normalize();
  };

  /** The start of `path` that spells `place`, if the path is that place or lies in it. */
  partAt(path: string, place: string): string | undefined {
    const start = path.split("/", place.split("/").length).join("/");
    return this.key(start) === this.key(place) ? start : undefined;
  }

  /** Names that do not exist stay as they are. */
  onDisk(path: string): string {
    if (!this.isLoose || path === "") return path;
    return path.split("/").reduce((folder, name) => join(folder, this.namesIn(folder).get(this.key(name)) ?? name), "");
  }

  /**
   * A file's name in git. The index decides, unless the spelling on disk is known: a branch that renames `a.ts` to
   * `A.ts` is applied without a change to the index.
   */
  nameOf(path: string, isKnown: IsKnown = () => false): string {
    if (!this.isLoose || path === "") return path;
    const onDisk = this.onDisk(path);
    if (onDisk === path && isKnown(path)) return path;
    const index = this.indexAround(onDisk);
    // A commit from Linux may have both names, and then neither has been deleted.
    if (index.has(onDisk))
      return onDisk !== path && index.has(path) && index.isInHead(onDisk) && index.isInHead(path) ? path : onDisk;
    const nameFor = (spelled: string, end: "" | "/"): string => {
      const tracked = index.spellingsOf(spelled + end)[0]?.slice(0, end ? -1 : undefined);
      if (spelled === "." || tracked === spelled || isKnown(spelled + end)) return spelled;
      const composed = this.composed(spelled);
      if (composed !== spelled && isKnown(composed + end)) return composed;
      // As `git add` does, it puts a new file in the folder that git has.
      return tracked ?? join(nameFor(dirname(spelled), "/"), basename(composed));
    };
    return nameFor(onDisk, "");
  }

  /** The index's other spellings of a file. `git stash pop` leaves both names of a renamed file there. */
  twinsOf(path: string): string[] {
    const all = this.isLoose ? this.indexAround(path).spellingsOf(path) : [];
    return all.filter((other) => other !== path);
  }

  /** `git status` has a tracked file by its name, and a new one as it is spelled on disk. */
  inStatus(name: string): string {
    const onDisk = this.onDisk(name);
    return onDisk === name || this.indexAround(onDisk).has(name) ? name : onDisk;
  }

  /** Renames the file and its folders to that spelling. A folder outlasts its files if an ignored one is in it. */
  respell(path: string): void {
    const names = this.onDisk(path).split("/");
    for (const [at, wanted] of path.split("/").entries()) {
      const folder = join(this.root, ...names.slice(0, at));
      if (names[at] === wanted) continue;
      renameSync(`${folder}/${names[at]}`, `${folder}/${wanted}`);
      this.folders.clear();
    }
  }

  private composed(path: string): string {
    if (path === path.normalize()) return path;
    this.precomposes ??= new Repository(this.root).config("core.precomposeUnicode", "bool") === "true";
    return this.precomposes ? path.normalize() : path;
  }

  private namesIn(folder: string): Map<string, string> {
    const stats = statOf(join(this.root, folder));
    const [known, stamp] = [this.folders.get(folder), stampOf(stats)];
    if (known?.stamp === stamp) return known.names;
    const listed = stats?.isDirectory() ? listing(join(this.root, folder)) : [];
    const names = new Map(listed.map((name) => [this.key(name), name]));
    this.folders.set(folder, { stamp, names });
    return names;
  }

  /** The worktree's own, or a submodule's. */
  private indexAround(path: string): IndexNames {
    const { root = this.root, gitDir = root } =
      nearestCheckout(join(this.root, dirname(path)), () => true)?.worktree ?? {};
    const file = join(gitDir, "index");
    const [known, stamp] = [this.indexes.get(file), stampOf(statOf(file))];
    const prefix = `${root}/`.slice(this.root.length + 1);
    const index = known?.stamp === stamp ? known : new IndexNames(this, prefix, file, stamp);
    this.indexes.set(file, index);
    return index;
  }
}

/** The paths in one version of an index. `prefix` leads from the worktree's root to that repository's. */
class IndexNames {
  private bytes: Buffer | undefined;
  private searches = 0;
  private listing: { paths: Set<string>; byKey: Map<string, string[]> } | undefined;
  private readonly git: Repository;

  constructor(
    private readonly spelling: Spelling,
    private readonly prefix: string,
    private readonly file: string,
    readonly stamp: string,
  ) {
    this.git = new Repository(join(spelling.root, prefix));
  }

  /** It starts no git for a file that is there, unless the index is split or compressed. */
  has(path: string): boolean {
    if (!this.listing && ++this.searches <= MOST_SEARCHES) {
      this.bytes ??= systemDisk.read(this.file);
      // An entry ends with its path's length, the path and a NUL.
      const name = Buffer.from(path.slice(this.prefix.length));
      if (this.bytes?.includes(Buffer.from([name.length, ...name, 0]))) return true;
    }
    return this.list().paths.has(path);
  }

  /** Of a file, or with a slash at the end, of a folder. */
  spellingsOf(path: string): string[] {
    return this.list().byKey.get(this.spelling.key(path)) ?? [];
  }

  isInHead(path: string): boolean {
    return this.git.run(["cat-file", "-e", `HEAD:${path.slice(this.prefix.length)}`]).ok;
  }

  private list() {
    if (this.listing) return this.listing;
    const listed = this.git.ask(["ls-files", "-z"])?.split("\0") ?? [];
    const paths = new Set(listed.map((path) => this.prefix + path));
    const folders = new Set(Array.from(paths, (path) => dirname(path)));
    for (const folder of folders) folders.add(dirname(folder));
    const all = [...paths, ...Array.from(folders, (folder) => `${folder}/`)];
    this.listing = { paths, byKey: Map.groupBy(all, this.spelling.key) };
    return this.listing;
  }
}

/** A folder may be a container's, or be removed at this moment. */
function listing(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (["EACCES", "EPERM", "ENOENT"].includes(codeOf(error) ?? "")) return [];
    throw error;
  }
}
