import { judgeCommit } from "@abreast/coord";
import { dryRun, fileAt, loadSettings, workspaceAt } from "@abreast/engine";
import { PERSON } from "@abreast/events-v3";
import { findCheckout, Repository, realPath } from "@abreast/git";
import { renderRefusal, renderWarning } from "@abreast/render";
import { callerFrom } from "../command-line/caller.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { explain } from "../output/explain.ts";

/** Git's pre-commit check, for the commits that an agent makes through a script. A person is only warned. */
export function checkCommit(): void {
  try {
    process.exitCode = objects() ? 1 : 0;
  } catch (error) {
    console.error(`Abreast could not check this commit: ${explain(error).text}`);
  }
}

function objects(): boolean {
  const root = realPath(process.cwd());
  const checkout = findCheckout(root);
  const settings = checkout && loadSettings(checkout);
  if (!checkout || !settings || settings.guard === "off") return false;

  // `commit -a` and `commit PATH` build the commit in an index of their own, which git names for its hooks.
  const options = { env: { GIT_INDEX_FILE: process.env.GIT_INDEX_FILE } };
  const staged = new Repository(root).run(["diff", "--cached", "--name-only", "--no-renames", "-z"], options);
  if (!staged.ok) throw new Error(staged.stderr);
  const files = staged.stdout.split("\0").flatMap((path) => (path && fileAt(checkout, `${root}/${path}`)) || []);

  return dryRun(workspaceAt(checkout, console.error), (tx) => {
    const caller = callerFrom(tx.view, process.env)?.id;
    const actor = caller ?? PERSON;
    const conflicts = judgeCommit(tx, actor, files);
    if (conflicts.length === 0) return false;
    const refuses = caller !== undefined && settings.guard === "refuse";
    console.error(refuses ? renderRefusal(conflicts, {}, commandFormatFor(checkout, root)) : renderWarning(conflicts));
    return refuses;
  });
}
