import { isAbsolute, relative } from "node:path";
import { patchesOf, treeKeyOf, usageError, type Workspace } from "@abreast/engine";
import { type PrivateTree, Repository, realPath, runInTree, type Selection, withPrivateTree } from "@abreast/git";
import { quotedPath, quotedPaths } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { choiceIn } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { log } from "../output/print.ts";
import { treeProgress } from "../output/progress.ts";

export default defineCommand({
  meta: { name: "run", description: "Run a command on HEAD plus one author's changes, in a private tree" },
  args: {
    names: { type: "positional", required: false, description: "Whose changes. By default, your own" },
    "-- command": {
      type: "positional",
      required: false,
      description: "The program and its arguments. No shell reads them",
    },
    head: { type: "boolean", description: "Take nobody's changes" },
    ...sessionFlag,
  },
  async run(context) {
    const { before: names, after: command } = commandLineOf(context);
    const { head, session } = context.args;
    if (!command[0]) throw usageError("The command goes after --.", "For example: agents run -- npm test");
    if (head && names.length > 0) throw usageError("--head takes nobody's changes, so it takes no name.");

    const workspace = openWorkspace();
    const { checkout, settings } = workspace;
    const { root } = checkout.worktree;
    const { key, selection } = head ? headAlone(workspace) : changesOf(workspace, names, session);
    const progress = treeProgress();
    const options = { key, link: settings.link, onProgress: progress.show };
    process.exitCode = await withPrivateTree(workspace.repository, selection, options, async (tree) => {
      progress.end();
      warnOfCheckoutPaths(root, command);
      const exitCode = await runInTree(tree, relative(root, realPath(process.cwd())), command);
      reportChanges(tree);
      if (exitCode > 0 && exitCode < 128) reportMissing(tree);
      return exitCode;
    });
  },
});

interface Choice {
  key: string;
  selection: Selection;
}

function headAlone({ checkout }: Workspace): Choice {
  const head = new Repository(checkout.worktree.root).ask(["rev-parse", "--quiet", "--verify", "HEAD"])?.trim();
  return { key: "HEAD", selection: { head, files: [] } };
}

function changesOf(workspace: Workspace, names: string[], session: string | undefined): Choice {
  const caller = callerOf(workspace, session);
  const choice = choiceIn(
    workspace,
    caller,
    { before: names, after: [], values: () => [] },
    { doubt: "shown", needs: "include" },
  );
  const [patch] = patchesOf(workspace, caller, choice);
  return patch ? { key: treeKeyOf(patch.selected), selection: patch.selected.selection } : headAlone(workspace);
}

/** Agents favour absolute paths, and would take the result for that of their own work. */
function warnOfCheckoutPaths(root: string, command: string[]): void {
  const path = command.find((word) => isAbsolute(word) && `${realPath(word)}/`.startsWith(`${root}/`));
  if (!path) return;
  log.warn(`${quotedPath(path)} is in the checkout, with everyone's changes. A relative path is in the private tree.`);
}

function reportChanges(tree: PrivateTree): void {
  const changed = tree.changedFiles();
  if (changed.length === 0) return;
  log.warn(
    `The command changed ${quotedPaths(changed, 5)} in the private tree, not in the checkout. ` +
      `The next run undoes that; until then, see ${tree.root}`,
  );
}

/** A failure for want of a build would otherwise be blamed on the changes. Hidden folders are tools' own. */
function reportMissing(tree: PrivateTree): void {
  const missing = tree.missing().filter((path) => !/(^|\/)(\.|__pycache__|coverage)|\.egg-info/.test(path));
  if (missing.length === 0) return;
  log.info(
    `The private tree lacks the ignored ${quotedPaths(missing)}. ` +
      "If the command needs that, build it through agents run first, or name it in the setting run.link.",
  );
}
