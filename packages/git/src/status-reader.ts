import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import { stampOf, statOf } from "./files.ts";
import { nearestCheckout } from "./locate.ts";
import { Repository } from "./repository.ts";
import { isTracked, readStatus, STATUS } from "./status.ts";

/** Git matches every index entry against every pathspec, so past this many it is quicker to list everything. */
const MOST_PATHSPECS = 32;

/** `unknown`: git could not say. */
type FileStatus = "clean" | "changed" | "untracked" | "ignored" | "unknown";

/** What `git status` lists, by absolute path. An ignored folder is listed in place of its files. */
type Listing = Map<string, Exclude<FileStatus, "clean" | "unknown">>;

/** What git says of files, by absolute path. It asks about each at most once, unless the file changes. */
export class StatusReader {
  private readonly known = new Map<string, { status: FileStatus; stamp: string; mayBeIgnored: boolean }>();
  private readonly listings = new Map<string, Listing | undefined>();
  private readonly repositories = new Map<string, string>();

  /** `onFailure` hears of a git that could not answer. */
  constructor(private readonly onFailure: (problem: string) => void) {}

  /** Every uncommitted file of one repository. Undefined when git cannot say. */
  uncommitted(root: string): Listing | undefined {
    if (!this.listings.has(root)) this.listings.set(root, this.list(root, []));
    return this.listings.get(root);
  }

  /** Telling an ignored file from a clean one can cost a second child, so it is done only `withIgnored`. */
  ask(paths: readonly string[], withIgnored: boolean): void {
    for (const [root, inside] of Map.groupBy(new Set(paths), (path) => this.repositoryOf(path))) {
      const files = inside.map((path) => ({ path, stamp: stampOf(statOf(path)) }));
      const unknown = files.filter(({ path, stamp }) => this.known.get(path)?.stamp !== stamp);
      if (unknown.some(({ path }) => this.known.has(path))) this.listings.delete(root);
      if (unknown.length > 0) this.learn(root, unknown);
      const doubtful = withIgnored ? inside.filter((path) => this.known.get(path)?.mayBeIgnored) : [];
      if (doubtful.length > 0) this.learnIgnored(root, doubtful);
    }
  }

  statusOf(path: string): FileStatus {
    return this.known.get(path)?.status ?? "unknown";
  }

  /** The root of the innermost repository around the path: a submodule's files are unknown to its parent's git. */
  repositoryOf(path: string): string {
    const dir = dirname(path);
    const isRoot = (): boolean => statOf(join(dir, ".git"))?.isFile() || existsSync(join(dir, ".git/HEAD"));
    const root = this.repositories.get(dir) ?? (dir === path || isRoot() ? dir : this.repositoryOf(dir));
    this.repositories.set(dir, root);
    return root;
  }

  private learn(root: string, files: readonly { path: string; stamp: string }[]): void {
    const byName = files.length <= MOST_PATHSPECS && !this.listings.has(root);
    const paths = files.map(({ path }) => path);
    const listing = byName ? this.list(root, paths) : this.uncommitted(root);
    const folders = byName ? [...(listing?.keys() ?? [])].filter((entry) => entry.endsWith("/")) : [];
    for (const { path, stamp } of files) {
      const unlisted = folders.some((folder) => path.startsWith(folder)) ? "ignored" : "clean";
      const status = listing ? (listing.get(path) ?? unlisted) : "unknown";
      // `status` is silent about a file that does not exist yet.
      const mayBeIgnored = status === "unknown" || (status === "clean" && (!byName || !statOf(path)));
      this.known.set(path, { status, stamp, mayBeIgnored });
    }
  }

  private learnIgnored(root: string, paths: readonly string[]): void {
    const { stdout } = new Repository(root).run(["check-ignore", "-z", "--stdin"], { input: paths.join("\0") });
    const ignored = new Set(stdout.split("\0"));
    for (const path of paths) {
      const known = this.known.get(path);
      if (known)
        this.known.set(path, { ...known, mayBeIgnored: false, ...(ignored.has(path) && { status: "ignored" }) });
    }
  }

  private list(root: string, paths: readonly string[]): Listing | undefined {
    const only = paths.length > 0 ? ["--ignored=matching", "--", ...paths] : [];
    const { ok, stdout, stderr } = new Repository(root).run([
      "--literal-pathspecs",
      ...STATUS,
      "--ignore-submodules=all",
      ...only,
    ]);
    if (!ok) return void this.onFailure(`git status failed in ${root}: ${stderr.split("\n")[0]}`);
    const listing: Listing = new Map();
    for (const [path, state] of readStatus(stdout, root)) {
      if (isTracked(state)) listing.set(path, "changed");
      else if (state.ignored) listing.set(state.folder ? `${path}/` : path, "ignored");
      else if (!state.folder) listing.set(path, "untracked");
    }
    for (const path of hiddenFiles(root, paths)) listing.set(path, "changed");
    return listing;
  }
}

/** `git status` never looks at a file marked `skip-worktree`, so any may have changed. A sparse checkout's are absent. */
function hiddenFiles(root: string, paths: readonly string[]): string[] {
  const gitDir = nearestCheckout(root, () => true)?.worktree.gitDir ?? root;
  if (!mayHaveMarks(join(gitDir, "index")) || existsSync(join(gitDir, "info/sparse-checkout"))) return [];
  const { stdout } = new Repository(root).run(["--literal-pathspecs", "ls-files", "-t", "-z", "--", ...paths]);
  const marked = Array.from(stdout.matchAll(/(?<=^|\0)S ([^\0]+)/g), ([, path]) => `${root}/${path}`);
  return marked.filter((path) => statOf(path));
}

/** The usual index is of version 2, which has no room for the mark. Knowing that saves every edit a second git. */
function mayHaveMarks(index: string): boolean {
  if (!existsSync(index)) return false;
  const [file, header] = [openSync(index, "r"), Buffer.alloc(8)];
  readSync(file, header);
  closeSync(file);
  return header.readUInt32BE(4) !== 2;
}
