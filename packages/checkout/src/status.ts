import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { statOf } from "./files.ts";
import { runGit } from "./git.ts";

export type Status = "clean" | "changed" | "ignored";

/** Git matches every index entry against every pathspec, so past this many it is quicker to list everything. */
const MOST_PATHSPECS = 32;

/** What git says of files, by absolute path. It asks about each at most once. */
export class StatusReader {
  private readonly known = new Map<string, Status>();
  private readonly listings = new Map<string, Set<string>>();
  private readonly repositories = new Map<string, string>();

  /** `onFailure` hears of a git that could not answer. Its files then count as changed, which is the safe side. */
  constructor(private readonly onFailure: (problem: string) => void) {}

  /** Every uncommitted file of one repository. */
  uncommitted(root: string): Set<string> {
    const listing = this.listings.get(root) ?? this.list(root, [])?.changed;
    if (listing) this.listings.set(root, listing);
    return listing ?? new Set();
  }

  /** Telling an ignored file from a clean one can cost a second child, so it is done only `withIgnored`. */
  ask(paths: readonly string[], withIgnored: boolean): void {
    const unknown = [...new Set(paths)].filter((path) => !this.known.has(path));
    for (const [root, inside] of Map.groupBy(unknown, (path) => this.repositoryOf(path))) {
      if (inside.length > MOST_PATHSPECS || this.listings.has(root)) this.askListing(root, inside, withIgnored);
      else this.askByName(root, inside, withIgnored);
    }
  }

  statusOf(path: string): Status {
    return this.known.get(path) ?? "changed";
  }

  /** The root of the innermost repository around the path: a submodule's files are unknown to its parent's git. */
  repositoryOf(path: string): string {
    const dir = dirname(path);
    const root =
      this.repositories.get(dir) ?? (dir === path || existsSync(join(dir, ".git")) ? dir : this.repositoryOf(dir));
    this.repositories.set(dir, root);
    return root;
  }

  private askListing(root: string, paths: string[], withIgnored: boolean): void {
    const changed = this.uncommitted(root);
    if (!this.listings.has(root)) return;
    for (const path of paths) this.known.set(path, changed.has(path) ? "changed" : "clean");
    if (withIgnored)
      this.askIgnored(
        root,
        paths.filter((path) => !changed.has(path)),
      );
  }

  private askByName(root: string, paths: string[], withIgnored: boolean): void {
    const listed = this.list(root, paths);
    if (!listed) return;
    for (const path of paths) {
      const ignored = listed.ignored.some((entry) => path === entry || path.startsWith(`${entry}/`));
      this.known.set(path, listed.changed.has(path) ? "changed" : ignored ? "ignored" : "clean");
    }
    // `status` is silent about a file that does not exist yet.
    if (withIgnored)
      this.askIgnored(
        root,
        paths.filter((path) => this.known.get(path) === "clean" && !statOf(path)),
      );
  }

  private askIgnored(root: string, paths: string[]): void {
    if (paths.length === 0) return;
    const { stdout } = runGit(root, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") });
    for (const path of stdout.split("\0").filter(Boolean)) this.known.set(path, "ignored");
  }

  private list(root: string, paths: string[]): { changed: Set<string>; ignored: string[] } | undefined {
    const only = paths.length > 0 ? ["--ignored=matching", "--", ...paths] : [];
    const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
    const { ok, stdout, stderr } = runGit(root, ["--literal-pathspecs", "status", ...options, ...only]);
    if (!ok) return void this.onFailure(`git status failed in ${root}: ${stderr.split("\n")[0]}`);
    const listed = { changed: new Set<string>(), ignored: [] as string[] };
    for (const entry of stdout.split("\0")) {
      const path = `${root}/${entry.slice(3)}`;
      if (entry.startsWith("!!")) listed.ignored.push(path.replace(/\/$/, ""));
      // An entry that ends in a slash is a nested repository.
      else if (!path.endsWith("/")) listed.changed.add(path);
    }
    return listed;
  }
}
