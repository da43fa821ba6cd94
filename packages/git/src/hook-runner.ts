import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type EntryChange, fileMode } from "./entries.ts";
import { contentOf, statOf } from "./files.ts";
import { authorVariables } from "./objects.ts";
import type { PrivateTree } from "./private-tree/tree.ts";
import { GitError } from "./problems.ts";
import { Repository } from "./repository.ts";
import type { SelectedFile } from "./selection.ts";

const NAMES = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"] as const;
type HookName = (typeof NAMES)[number];

/** The commit hooks that git would run in the checkout. */
interface CommitHooks {
  folder: string;
  scripts: HookName[];
  /** Those that newer gits take from `hook.<name>.event`. */
  configured: HookName[];
}

export function findHooks(root: string): CommitHooks | undefined {
  const folder = hooksFolder(root);
  const events = new Repository(root).ask(["config", "--get-regexp", "^hook\\..*\\.event$"])?.split(/\s/) ?? [];
  const scripts = NAMES.filter((name) => isExecutable(join(folder, name)));
  const configured = NAMES.filter((name) => events.includes(name));
  return scripts.length + configured.length > 0 ? { folder, scripts, configured } : undefined;
}

function hooksFolder(root: string): string {
  return resolve(root, new Repository(root).require(["rev-parse", "--git-path", "hooks"]).stdout.replace(/\n$/, ""));
}

function isExecutable(path: string): boolean {
  return existsSync(path) && (statSync(path).mode & 0o111) !== 0;
}

/** Runs them as `git commit` would, but in a private tree, so that they neither see nor disturb anyone else's work. */
export class HookRunner {
  private readonly env: Record<string, string | undefined>;

  constructor(
    private readonly hooks: CommitHooks,
    private readonly tree: PrivateTree,
    { parent, branch }: { parent: string | undefined; branch: string | undefined },
  ) {
    // Some hooks refuse a commit to main, or take a ticket's number from the branch's name.
    if (branch) new Repository(tree.root).require(["symbolic-ref", "HEAD", branch]);
    if (branch && parent) new Repository(tree.root).require(["update-ref", branch, parent]);
    const author = new Repository(tree.root).require(["var", "GIT_AUTHOR_IDENT"]).stdout;
    this.env = { ...tree.env, ...authorVariables(author.trim()), GIT_EDITOR: ":", GIT_INDEX_FILE: ".git/index" };
  }

  /** Gives the message as the hooks left it, and the files that they staged in another form than `changes` has. */
  beforeCommit(changes: EntryChange[], message: string): { message: string; rewritten: SelectedFile[] } {
    const { root } = this.tree;
    const writeTree = (): string => new Repository(root).require(["write-tree"]).stdout.trim();
    new Repository(root).index.set(changes);
    new Repository(root).run(["update-index", "-q", "--refresh"]);
    const selected = writeTree();
    this.require("pre-commit");
    const rewritten = this.filesOf(new Repository(root).objects.changesBetween(selected, writeTree()));

    const file = ".git/COMMIT_EDITMSG";
    writeFileSync(join(root, file), message);
    this.require("prepare-commit-msg", file, "message");
    this.require("commit-msg", file);
    return { message: readFileSync(join(root, file), "utf8"), rewritten };
  }

  /** As in git, this hook's failure changes nothing. */
  afterCommit(commit: string): void {
    if (new Repository(this.tree.root).run(["update-ref", "HEAD", commit]).ok) this.run("post-commit");
  }

  private require(name: HookName, ...args: string[]): void {
    if (this.run(name, ...args)) return;
    throw new GitError({ why: "hook_failed", hook: name });
  }

  private run(name: HookName, ...args: string[]): boolean {
    const { folder, scripts, configured } = this.hooks;
    if (!scripts.includes(name) && !configured.includes(name)) return true;
    const { root } = this.tree;
    const own = hooksFolder(root);
    // A hook that nobody has committed is not in the tree, and git would run it all the same.
    const elsewhere =
      scripts.includes(name) && !isExecutable(join(own, name)) ? ["-c", `core.hooksPath=${folder}`] : [];
    const options = { env: this.env, refreshes: true, showsErrors: true };
    return new Repository(root).run([...elsewhere, "hook", "run", "--ignore-missing", name, "--", ...args], options).ok;
  }

  /** A working file that matches what is staged has the line ends that the checkout's has, which a blob may not. */
  private filesOf(changes: EntryChange[]): SelectedFile[] {
    if (changes.length === 0) return [];
    const { root } = this.tree;
    const unstaged = new Repository(root).require(["diff", "--name-only", "--no-renames", "-z"]).stdout.split("\0");
    return changes.map(({ path, before, after }) => {
      const mode = fileMode(after ?? before);
      if (!mode) throw new GitError({ why: "hook_staged_submodule", path });
      const stats = unstaged.includes(path) ? undefined : statOf(join(root, path));
      return {
        path,
        mode,
        content:
          after &&
          ((stats && contentOf(join(root, path), stats)) ?? new Repository(root).objects.checkedOut(path, after)),
      };
    });
  }
}
