import { fileAt, findCheckout, loadSettings, messageOf, openStore, realPath, runGit, worldOf } from "@abreast/checkout";
import { judge, type Touch, Transaction } from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import { renderRefusal, renderWarning } from "@abreast/render";
import { callerFrom } from "../caller.ts";
import { commandFormatFor } from "../command-format.ts";

/** Git's pre-commit check, for the commits that an agent makes through a script. A person is only warned. */
export function checkCommit(): void {
  try {
    process.exitCode = objects() ? 1 : 0;
  } catch (error) {
    console.error(`Abreast could not check this commit: ${messageOf(error)}`);
  }
}

function objects(): boolean {
  const root = realPath(process.cwd());
  const checkout = findCheckout(root);
  const settings = checkout && loadSettings(checkout);
  if (!checkout || !settings || settings.guard === "off") return false;

  // `commit -a` and `commit PATH` build the commit in an index of their own, which git names for its hooks.
  const options = { index: process.env.GIT_INDEX_FILE };
  const staged = runGit(root, ["diff", "--cached", "--name-only", "--no-renames", "-z"], options);
  if (!staged.ok) throw new Error(staged.stderr);
  const files = staged.stdout.split("\0").flatMap((path) => (path && fileAt(checkout, `${root}/${path}`)) || []);
  const touches = files.map((file): Touch => ({ file, kind: "commit", sweep: true }));

  return openStore(checkout).dryRun((draft) => {
    const caller = callerFrom(draft.state, process.env)?.id;
    const tx = new Transaction(draft, worldOf(checkout, { readOnly: true }), settings, Date.now());
    const { harm, conflicts } = judge(tx, caller ?? PERSON, touches);
    if (!harm) return false;
    const objection = { rule: "claim", harm, conflicts } as const;
    const refuses = caller !== undefined && settings.guard === "refuse";
    const narrowed = "git commit -- <your files>";
    console.error(
      refuses ? renderRefusal(objection, { narrowed }, commandFormatFor(checkout, root)) : renderWarning(objection),
    );
    return refuses;
  });
}
