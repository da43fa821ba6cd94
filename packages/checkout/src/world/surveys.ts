import { join } from "node:path";
import type { FileRef, View, World } from "@abreast/coord";
import * as v from "valibot";
import { stampOf, statOf } from "../files.ts";
import type { Checkout } from "../locate.ts";
import { reflogMark, stashCommits } from "../refs.ts";
import type { Notes } from "./notes.ts";
import type { Tree } from "./tree.ts";
import type { Visit } from "./visit.ts";

/** A commit in a submodule, or a revert in an editor, leaves no mark in our git directory. This bounds the delay. */
const SETTLED_FOR_MS = 60_000;

type Port = World["surveys"];
type Changes = ReturnType<Port["changesSince"]>;

/** Notes how the checkout stands, so that a later hook can tell what has changed. */
export class Surveys implements Port {
  constructor(
    private readonly checkout: Checkout,
    private readonly tree: Tree,
    private readonly notes: Notes,
    private readonly visit: Visit,
  ) {}

  take(call: string, files: readonly { path: string; stamp: string }[]): void {
    this.visit.once(`survey ${call}`, () => {
      const survey = { versions: files.map(versionOf), stashes: stashCommits(this.checkout) };
      this.visit.tryToWrite(() => this.notes.write(call, survey));
    });
  }

  changesSince(call: string, unclaimed: readonly FileRef[]): Changes {
    const before = this.visit.once(`survey ${call}`, () => {
      const survey = this.notes.read(call, v.object({ versions: v.array(v.string()), stashes: v.array(v.string()) }));
      this.visit.tryToWrite(() => this.notes.remove(call));
      return survey;
    });
    if (!before) return { files: [], stashes: [] };
    const found = new Set(before.versions);
    return {
      files: unclaimed.filter((file) => !found.has(versionOf({ path: file.path, stamp: this.tree.stamp(file) }))),
      stashes: stashCommits(this.checkout).filter((commit) => !before.stashes.includes(commit)),
    };
  }

  isSettled(view: View): boolean {
    const last = this.notes.read("settled", v.object({ claims: v.string(), git: v.string(), at: v.number() }));
    const git = this.gitMarks(view);
    return last?.claims === view.claimsChangedBy && last.git === git && Date.now() - last.at < SETTLED_FOR_MS;
  }

  settling<T>(view: View, settle: () => T): T {
    const git = this.gitMarks(view);
    const result = settle();
    this.visit.tryToWrite(() => this.notes.write("settled", { claims: view.claimsChangedBy, git, at: Date.now() }));
    return result;
  }

  /** Every commit, reset and checkout rewrites its worktree's index. Read once, before git is asked anything. */
  private gitMarks(view: View): string {
    return this.visit.once("git marks", () => {
      const names = new Set(Object.values(view.sessions).map(({ facts }) => facts.worktree ?? ""));
      const dirs = [...names].sort().flatMap((name) => this.tree.worktree(name)?.gitDir ?? []);
      return dirs.map((dir) => `${stampOf(statOf(join(dir, "index")))} ${reflogMark(dir)}`).join();
    });
  }
}

function versionOf({ path, stamp }: { path: string; stamp: string }): string {
  return `${stamp} ${path}`;
}
