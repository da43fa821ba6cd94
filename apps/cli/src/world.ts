import type { Stats } from "node:fs";
import { join } from "node:path";
import { ABSENT, type FileRef, fileKey, type View, type World } from "@abreast/coord";
import type { FileState } from "@abreast/events-v3";
import * as v from "valibot";
import { blobId, contentOf, stampOf, statOf } from "./checkout/files.ts";
import { askGit } from "./checkout/git.ts";
import { type Checkout, nearestCheckout, type Worktree, worktreeNamed } from "./checkout/locate.ts";
import { commitsSince, reflogMark, stashCommits } from "./checkout/refs.ts";
import { type Status, StatusReader } from "./checkout/status.ts";
import { messageOf } from "./errors.ts";
import { Notes } from "./notes.ts";
import { mayBeRunning } from "./processes.ts";
import { Copies, MOST_BYTES_A_FILE } from "./rescue/copies.ts";

/** A commit in a submodule, or a revert in an editor, leaves no mark in our git directory. This bounds the delay. */
const SETTLED_FOR_MS = 60_000;
const DAY_MS = 24 * 60 * 60 * 1000;

type Changes = ReturnType<World["changesSince"]>;

/**
 * The checkout as one hook or command sees it. A decision is made a second time, under the lock, when another got in
 * first; so whatever is slow, or has an effect, is remembered here and not done again.
 */
export class CheckoutWorld implements World {
  /** What went wrong on the side. None of it stops a decision, and all of it must reach a person. */
  readonly problems: string[] = [];
  readonly mayBeRunning = mayBeRunning;
  private readonly git = new StatusReader((problem) => this.problems.push(problem));
  private readonly copies: Copies;
  private readonly notes: Notes;
  private readonly done = new Map<string, unknown>();

  /** When `readOnly`, it keeps no copy and leaves no note. */
  constructor(
    private readonly checkout: Checkout,
    private readonly readOnly = false,
  ) {
    this.copies = copiesOf(checkout);
    this.notes = new Notes(checkout);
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

  statuses(files: readonly FileRef[], options?: { withIgnored: boolean }): (file: FileRef) => Status {
    const paths = files.flatMap((file) => this.pathOf(file) ?? []);
    this.git.ask(paths, options?.withIgnored ?? false);
    return (file) => {
      const path = this.pathOf(file);
      return path ? this.git.statusOf(path) : "clean";
    };
  }

  committed(file: FileRef, since: FileState): "same" | "other" | undefined {
    const path = this.pathOf(file);
    const repository = path && this.repositoryOf(path);
    const commits = repository ? commitsSince(repository.gitDir, since.reflog).slice(-100) : [];
    if (!repository || commits.length === 0) return undefined;
    const args = [
      "log",
      "--no-walk",
      "--root",
      "-m",
      "--format=",
      "--raw",
      "-z",
      "--no-abbrev",
      "--no-renames",
      ...commits,
    ];
    const raw = this.once(`log ${commits}`, () => askGit(repository.root, args) ?? "");
    const blobs = [...raw.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0/g)]
      .filter(([, , name]) => `${repository.root}/${name}` === path)
      .map(([, blob = ""]) => blob);
    const isSame = (blob: string): boolean => (since.stamp === ABSENT ? /^0+$/.test(blob) : blob === since.digest);
    return blobs.some(isSame) ? "same" : blobs.length > 0 ? "other" : undefined;
  }

  isSettled(view: View): boolean {
    const last = this.notes.read("settled", v.object({ claims: v.string(), git: v.string(), at: v.number() }));
    const git = this.once("git marks", () => this.gitMarks(view));
    return last?.claims === view.claimsChangedBy && last.git === git && Date.now() - last.at < SETTLED_FOR_MS;
  }

  noteSettled(view: View): void {
    const git = this.once("git marks", () => this.gitMarks(view));
    this.attempt(() => this.notes.write("settled", { claims: view.claimsChangedBy, git, at: Date.now() }));
  }

  keep(file: FileRef, reason: "held" | "found" | "discarded", owner?: string): FileState {
    const { state, content, mode } = this.look(file);
    const { digest } = state;
    if (content && digest) {
      const save = (): void => this.attempt(() => this.copies.save({ file, reason, owner, mode }, content, digest));
      this.once(`keep ${reason} ${digest} ${fileKey(file)}`, save);
    }
    return state;
  }

  keepFound(files: readonly FileRef[]): void {
    if (files.length === 0) return;
    // The note starts afresh each day, which renews the copies before they can expire.
    const key = `found ${files[0]?.worktree} ${Math.floor(Date.now() / DAY_MS)}`;
    const kept = new Set(this.notes.read(key, v.array(v.string())));
    const versionOf = (file: FileRef): string => `${this.stamp(file)} ${file.path}`;
    const fresh = files.filter((file) => !kept.has(versionOf(file)));
    if (fresh.length === 0) return;
    const versions = files.map(versionOf);
    for (const file of fresh) this.keep(file, "found");
    this.attempt(() => this.notes.write(key, versions));
  }

  markLost(file: FileRef, digest: string): boolean {
    this.attempt(() => this.copies.relabel(file, digest, "lost"));
    return this.copies.has(file, digest);
  }

  survey(worktree: string, call: string): FileRef[] {
    return this.once(`survey ${call}`, () => {
      const stamps = this.stamps(worktree);
      this.attempt(() => this.notes.write(call, { stamps, stashes: stashCommits(this.checkout) }));
      return stamps.map(([path]) => ({ worktree, path }));
    });
  }

  changesSince(worktree: string, call: string): Changes {
    return this.once(`changes ${call}`, (): Changes => {
      const strings = v.array(v.string());
      const before = this.notes.read(call, v.object({ stamps: v.array(strings), stashes: strings }));
      if (!before) return { files: [], stashes: [] };
      this.attempt(() => this.notes.remove(call));
      const stampBefore = new Map(before.stamps.map(([path, stamp]) => [path, stamp]));
      return {
        files: this.stamps(worktree).flatMap(([path, stamp]) =>
          stampBefore.get(path) === stamp ? [] : [{ worktree, path }],
        ),
        stashes: stashCommits(this.checkout).filter((commit) => !before.stashes.includes(commit)),
      };
    });
  }

  uncommitted(worktree: string): FileRef[] {
    const root = this.worktree(worktree)?.root;
    return root
      ? Array.from(this.git.uncommitted(root), (path) => ({ worktree, path: path.slice(root.length + 1) }))
      : [];
  }

  /** For asking about many files, one at a time: git lists them all once. */
  isUncommitted({ worktree, path }: FileRef): boolean {
    const root = this.worktree(worktree)?.root;
    return root !== undefined && this.git.uncommitted(root).has(`${root}/${path}`);
  }

  private stamps(worktree: string): [path: string, stamp: string][] {
    return this.uncommitted(worktree).map((file) => [file.path, this.stamp(file)]);
  }

  private look(file: FileRef): { state: FileState; content?: Buffer; mode: number } {
    const path = this.pathOf(file);
    const stats = path ? statOf(path) : undefined;
    const content = path && stats && stats.size <= MOST_BYTES_A_FILE ? this.read(path, stats) : undefined;
    const gitDir = path && this.repositoryOf(path)?.gitDir;
    const state = {
      stamp: stampOf(stats),
      digest: content && blobId(content),
      reflog: gitDir ? reflogMark(gitDir) : 0,
    };
    return { state, content, mode: stats?.mode ?? 0 };
  }

  /** A file that cannot be read, such as a container's, can still be claimed and guarded. It only gets no copy. */
  private read(path: string, stats: Stats): Buffer | undefined {
    try {
      return contentOf(path, stats);
    } catch (error) {
      return void this.problems.push(`no rescue copy could be kept: ${messageOf(error)}`);
    }
  }

  /** Every commit, reset and checkout rewrites its worktree's index. */
  private gitMarks(view: View): string {
    const names = new Set(Object.keys(view.claims).map((key) => key.slice(0, key.indexOf("/"))));
    const dirs = [...names].sort().flatMap((name) => this.worktree(name)?.gitDir ?? []);
    return dirs.map((dir) => `${stampOf(statOf(join(dir, "index")))} ${reflogMark(dir)}`).join();
  }

  private worktree(name: string): Worktree | undefined {
    return this.once(`worktree ${name}`, () => worktreeNamed(this.checkout, name));
  }

  private repositoryOf(path: string): Worktree | undefined {
    const root = this.git.repositoryOf(path);
    return this.once(`repository ${root}`, () => nearestCheckout(root, () => true)?.worktree);
  }

  private once<T>(key: string, work: () => T): T {
    if (!this.done.has(key)) this.done.set(key, work());
    return this.done.get(key) as T;
  }

  private attempt(write: () => unknown): void {
    if (this.readOnly) return;
    try {
      write();
    } catch (error) {
      this.problems.push(`a rescue copy or a cache could not be written: ${messageOf(error)}`);
    }
  }
}

export function copiesOf(checkout: Checkout): Copies {
  return new Copies(join(checkout.stateDir, "rescue"));
}
