import { readdirSync } from "node:fs";
import { join } from "node:path";
import { stampOf, statOf } from "./files.ts";
import { Repository } from "./repository.ts";

// On macOS, `SRC/A.ts` and `src/a.ts` are one file, and so are a name's composed and decomposed Unicode forms. Git has
// one spelling for each file, and every path that we keep has to be in that spelling.

const spellings = new Map<string, Spelling>();

export function spellingIn(root: string): Spelling {
  const known = spellings.get(root) ?? new Spelling(root);
  spellings.set(root, known);
  return known;
}

/** How git spells the paths of one worktree. Where names differ by case, as on Linux, it costs one `stat` in all. */
class Spelling {
  readonly ignoresCase: boolean;
  private precomposes: boolean | undefined;
  private readonly folders = new Map<string, { stamp: string; names: Map<string, string> }>();
  private index: { stamp: string; paths: Map<string, string> } | undefined;

  constructor(private readonly root: string) {
    this.ignoresCase = statOf(join(root, ".GIT")) !== undefined;
  }

  /** It goes by the names on disk, and asks git only if the path is spelled otherwise there. */
  of(path: string): string {
    const composed = this.composed(path);
    const onDisk = this.ignoresCase ? this.onDisk(composed) : composed;
    return onDisk === composed ? composed : (this.inIndex(onDisk) ?? onDisk);
  }

  /** After `mv a.ts A.ts`, git still calls the file `a.ts`. After `git mv`, it calls it `A.ts`. */
  inIndex(path: string): string | undefined {
    const stamp = stampOf(statOf(join(this.root, ".git/index")));
    if (this.index?.stamp !== stamp) {
      const paths = new Repository(this.root).ask(["ls-files", "-z"])?.split("\0") ?? [];
      this.index = { stamp, paths: new Map(paths.map((tracked) => [folded(tracked), tracked])) };
    }
    return this.index.paths.get(folded(path));
  }

  private composed(path: string): string {
    if (path === path.normalize()) return path;
    this.precomposes ??= new Repository(this.root).config("core.precomposeUnicode", "bool") === "true";
    // Only git on macOS follows that setting, and a repository may have been copied from there.
    const isOneFile = statOf(join(this.root, path))?.ino === statOf(join(this.root, path.normalize()))?.ino;
    return this.precomposes && isOneFile ? path.normalize() : path;
  }

  private onDisk(path: string): string {
    const spelled = path
      .split("/")
      .reduce((folder, name) => join(folder, this.namesIn(folder).get(folded(name)) ?? name), "");
    return path && this.composed(spelled);
  }

  private namesIn(folder: string): Map<string, string> {
    const stats = statOf(join(this.root, folder));
    const [known, stamp] = [this.folders.get(folder), stampOf(stats)];
    if (known?.stamp === stamp) return known.names;
    const listed = stats?.isDirectory() ? readdirSync(join(this.root, folder)) : [];
    const names = new Map(listed.map((name) => [folded(name), name]));
    this.folders.set(folder, { stamp, names });
    return names;
  }
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}
