import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { quotedPath } from "@abreast/render";
import { CliError } from "../errors.ts";
import { contentOf, statOf } from "../files.ts";
import { askGit, requireGit, runGit } from "../git.ts";
import { checkedOut } from "../head/blobs.ts";
import { changesBetween, type EntryChange, fileMode, setEntries } from "../head/entries.ts";
import type { PrivateTree } from "../private-tree/tree.ts";
import type { SelectedFile } from "../selection.ts";
import { authorVariables } from "./create.ts";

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
  const events = askGit(root, ["config", "--get-regexp", "^hook\\..*\\.event$"])?.split(/\s/) ?? [];
  const scripts = NAMES.filter((name) => isExecutable(join(folder, name)));
  const configured = NAMES.filter((name) => events.includes(name));
  return scripts.length + configured.length > 0 ? { folder, scripts, configured } : undefined;
}

function hooksFolder(root: string): string {
  return resolve(root, requireGit(root, ["rev-parse", "--git-path", "hooks"]).stdout.replace(/\n$/, ""));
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
    if (branch) requireGit(tree.root, ["symbolic-ref", "HEAD", branch]);
    if (branch && parent) requireGit(tree.root, ["update-ref", branch, parent]);
    const author = requireGit(tree.root, ["var", "GIT_AUTHOR_IDENT"]).stdout;
    this.env = { ...tree.env, ...authorVariables(author.trim()), GIT_EDITOR: ":", GIT_INDEX_FILE: ".git/index" };
  }

  /** Gives the message as the hooks left it, and the files that they staged in another form than `changes` has. */
  beforeCommit(changes: EntryChange[], message: string): { message: string; rewritten: SelectedFile[] } {
    const { root } = this.tree;
    const writeTree = (): string => requireGit(root, ["write-tree"]).stdout.trim();
    setEntries(root, changes);
    runGit(root, ["update-index", "-q", "--refresh"]);
    const selected = writeTree();
    this.require("pre-commit");
    const rewritten = this.filesOf(changesBetween(root, selected, writeTree()));

    const file = ".git/COMMIT_EDITMSG";
    writeFileSync(join(root, file), message);
    this.require("prepare-commit-msg", file, "message");
    this.require("commit-msg", file);
    return { message: readFileSync(join(root, file), "utf8"), rewritten };
  }

  /** As in git, this hook's failure changes nothing. */
  afterCommit(commit: string): void {
    if (runGit(this.tree.root, ["update-ref", "HEAD", commit]).ok) this.run("post-commit");
  }

  private require(name: HookName, ...args: string[]): void {
    if (this.run(name, ...args)) return;
    throw new CliError(
      `The ${name} hook failed. Nothing was committed, and nothing was changed.`,
      "It ran in a private tree with these changes alone, so any file that it mended is still to be mended here.",
    );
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
    return runGit(root, [...elsewhere, "hook", "run", "--ignore-missing", name, "--", ...args], options).ok;
  }

  /** A working file that matches what is staged has the line ends that the checkout's has, which a blob may not. */
  private filesOf(changes: EntryChange[]): SelectedFile[] {
    if (changes.length === 0) return [];
    const { root } = this.tree;
    const unstaged = requireGit(root, ["diff", "--name-only", "--no-renames", "-z"]).stdout.split("\0");
    return changes.map(({ path, before, after }) => {
      const mode = fileMode(after ?? before);
      if (!mode) throw new CliError(`A hook staged the submodule ${quotedPath(path)}. Nothing was committed.`);
      const stats = unstaged.includes(path) ? undefined : statOf(join(root, path));
      return {
        path,
        mode,
        content: after && ((stats && contentOf(join(root, path), stats)) ?? checkedOut(root, path, after)),
      };
    });
  }
}
