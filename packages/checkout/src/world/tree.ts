import type { Stats } from "node:fs";
import { ABSENT, type FileRef, type World } from "@abreast/coord";
import type { FileState } from "@abreast/events-v3";
import { messageOf } from "../errors.ts";
import { blobId, contentOf, stampOf, statOf } from "../files.ts";
import { askGit } from "../git.ts";
import { type Checkout, nearestCheckout, type Worktree, worktreeNamed } from "../locate.ts";
import { commitsSince, reflogMark } from "../refs.ts";
import { MOST_BYTES_A_FILE } from "../rescue/copies.ts";
import { type Status, StatusReader } from "../status.ts";
import type { Visit } from "./visit.ts";

const MOST_COMMITS = 100;
const LIST_CHANGED_BLOBS = "log --no-walk --root -m --format= --raw -z --no-abbrev --no-renames".split(" ");

type Port = World["tree"];

/** The files of all the checkout's worktrees, and what git says of them. */
export class Tree implements Port {
  private readonly git: StatusReader;

  constructor(
    private readonly checkout: Checkout,
    private readonly visit: Visit,
  ) {
    this.git = new StatusReader((problem) => visit.problems.push(problem));
  }

  worktree(name: string): Worktree | undefined {
    if (name === this.checkout.worktree.name) return this.checkout.worktree;
    return this.visit.once(`worktree ${name}`, () => worktreeNamed(this.checkout, name));
  }

  /** Undefined once its worktree has been removed. */
  pathOf({ worktree, path }: FileRef): string | undefined {
    const root = this.worktree(worktree)?.root;
    return root && `${root}/${path}`;
  }

  stamp(file: FileRef): string {
    const path = this.pathOf(file);
    return path ? stampOf(statOf(path)) : ABSENT;
  }

  state(file: FileRef): FileState {
    return this.look(file).state;
  }

  look(file: FileRef): { state: FileState; content?: Buffer; mode: number } {
    const path = this.pathOf(file);
    const stats = path ? statOf(path) : undefined;
    const content = path && stats && stats.size <= MOST_BYTES_A_FILE ? this.read(path, stats) : undefined;
    const gitDir = path && this.repositoryOf(path)?.gitDir;
    const reflog = gitDir ? reflogMark(gitDir) : 0;
    return {
      state: { stamp: stampOf(stats), digest: content && blobId(content), reflog },
      content,
      mode: stats?.mode ?? 0,
    };
  }

  statuses(files: readonly FileRef[], options?: { withIgnored: boolean }): (file: FileRef) => Status {
    const paths = files.flatMap((file) => this.pathOf(file) ?? []);
    this.git.ask(paths, options?.withIgnored ?? false);
    return (file) => {
      const path = this.pathOf(file);
      return path ? this.git.statusOf(path) : "clean";
    };
  }

  uncommitted(worktree: string): FileRef[] {
    const root = this.worktree(worktree)?.root;
    if (!root) return [];
    return Array.from(this.git.uncommitted(root), (path) => ({ worktree, path: path.slice(root.length + 1) }));
  }

  /** For asking about many files, one at a time: git lists them all once. */
  isUncommitted({ worktree, path }: FileRef): boolean {
    const root = this.worktree(worktree)?.root;
    return root !== undefined && this.git.uncommitted(root).has(`${root}/${path}`);
  }

  committed(file: FileRef, since: number): string[] {
    const path = this.pathOf(file);
    const repository = path && this.repositoryOf(path);
    const commits = repository ? commitsSince(repository.gitDir, since).slice(-MOST_COMMITS) : [];
    if (!repository || commits.length === 0) return [];
    const raw = this.visit.once(
      `log ${commits}`,
      () => askGit(repository.root, [...LIST_CHANGED_BLOBS, ...commits]) ?? "",
    );
    return [...raw.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0/g)]
      .filter(([, , name]) => `${repository.root}/${name}` === path)
      .map(([, blob = ""]) => (/^0+$/.test(blob) ? ABSENT : blob));
  }

  /** A file that cannot be read, such as a container's, can still be claimed and guarded. It only gets no copy. */
  private read(path: string, stats: Stats): Buffer | undefined {
    try {
      return contentOf(path, stats);
    } catch (error) {
      return void this.visit.problems.push(`no rescue copy could be kept: ${messageOf(error)}`);
    }
  }

  private repositoryOf(path: string): Worktree | undefined {
    const root = this.git.repositoryOf(path);
    if (root === this.checkout.worktree.root) return this.checkout.worktree;
    return this.visit.once(`repository ${root}`, () => nearestCheckout(root, () => true)?.worktree);
  }
}
