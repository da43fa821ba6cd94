import type { Checkout, SelectedFile, Selection } from "@abreast/git";
import {
  type EntryChange,
  findHooks,
  HookRunner,
  type PrivateTreeOptions,
  Repository,
  withPrivateTree,
} from "@abreast/git";
import { quotedPaths } from "@abreast/render";
import { CliError } from "../errors.ts";
import { tidyMessage } from "./message.ts";

interface CommitRequest {
  /** The parent, and the files to change in it. */
  selection: Selection;
  message: string;
  /** The full name of the branch that the hooks are to find themselves on, if it is not the checkout's. */
  branch?: string;
  privateTree: PrivateTreeOptions;
  onTreeReady(): void;
}

/** A commit that no ref points to yet. */
export interface PreparedCommit {
  id: string;
  parent: string | undefined;
  message: string;
  /** What was selected, before any hook. */
  selected: EntryChange[];
  /** What the commit changes. */
  changes: EntryChange[];
  /** The files that a hook staged in another form, or staged of its own accord. */
  rewritten: SelectedFile[];
}

/** Makes the commit, with the user's hooks, and has `publish` point a ref at it. Undefined if that came too late. */
export async function makeCommit(
  checkout: Checkout,
  { selection, message, branch, privateTree, onTreeReady }: CommitRequest,
  publish: (commit: PreparedCommit) => boolean,
): Promise<PreparedCommit | undefined> {
  const { root } = checkout.worktree;
  const parent = selection.head;
  const selected = new Repository(root).objects.storeFiles(parent, selection.files);
  if (selected.length === 0) throw new CliError("There is nothing to commit: git stores those files as they were.");

  const prepare = (message: string, rewritten: SelectedFile[]): PreparedCommit => {
    const isKept = ({ path }: EntryChange): boolean => !rewritten.some((file) => file.path === path);
    const changes = [...selected.filter(isKept), ...new Repository(root).objects.storeFiles(parent, rewritten)];
    if (changes.length === 0) {
      throw new CliError("The pre-commit hook undid all of these changes, so there is nothing to commit.");
    }
    const tree = new Repository(root).objects.writeTree(parent, changes);
    requireNoOtherChange(root, parent, tree, changes);
    return {
      id: new Repository(root).objects.createCommit({ tree, parent, message }),
      parent,
      message,
      selected,
      changes,
      rewritten,
    };
  };

  const hooks = findHooks(root);
  if (!hooks) {
    const commit = prepare(message, []);
    return publish(commit) ? commit : undefined;
  }
  return withPrivateTree(new Repository(root), selection, privateTree, (tree) => {
    onTreeReady();
    const runner = new HookRunner(hooks, tree, { parent, branch });
    const hooked = runner.beforeCommit(selected, message);
    const commit = prepare(tidyMessage(root, hooked.message), hooked.rewritten);
    if (!publish(commit)) return undefined;
    runner.afterCommit(commit.id);
    return commit;
  });
}

/** Git makes room for a file by dropping the folder of that name, and the reverse. That may be another's deletion. */
function requireNoOtherChange(root: string, parent: string | undefined, tree: string, changes: EntryChange[]): void {
  const paths = new Set(changes.map(({ path }) => path));
  const others = new Repository(root).objects
    .changesBetween(parent, tree)
    .flatMap(({ path }) => (paths.has(path) ? [] : path));
  if (others.length === 0) return;
  throw new CliError(
    `These changes take the place of ${quotedPaths(others)}, whose deletion is not among them. Nothing was committed.`,
    "Commit the deletion first, or with them.",
  );
}
