import type { Choice } from "@abreast/coord";
import { runCommand } from "@abreast/engine";
import {
  changedInTree,
  explainProblem,
  leftOutOfRun,
  noteOnSelection,
  usageError,
  warningsAtOutset,
} from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { choiceIn, doubtFlags, newFlag } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log } from "../output/print.ts";
import { treeProgress } from "../output/progress.ts";

export default defineCommand({
  meta: { name: "run", description: "Run a command on HEAD plus one author's changes, in a private tree" },
  args: {
    names: {
      type: "positional",
      required: false,
      description: "Whose changes, or which branch's. By default, your own",
    },
    "-- command": {
      type: "positional",
      required: false,
      description: "The program and its arguments. No shell reads them",
    },
    head: { type: "boolean", description: "Take nobody's changes" },
    ...newFlag,
    ...doubtFlags,
    ...sessionFlag,
  },
  async run(context) {
    const line = commandLineOf(context);
    const { before: names, after: command } = line;
    const { head, session } = context.args;
    if (!command[0]) throw usageError("The command goes after --.", "For example: agents run -- npm test");
    if (head && names.length > 0) throw usageError("--head takes nobody's changes, so it takes no name.");

    const workspace = openWorkspace();
    const caller = callerOf(workspace, session);
    if (!head && !caller && names.length === 0) {
      const problem = "Say whose changes: a session's name, person or unknown. For nobody's, give --head.";
      throw usageError(problem, "See agents status.");
    }
    const choice: Choice = head
      ? { worktree: workspace.checkout.worktree.name, owners: [], paths: [], doubt: "shown" }
      : choiceIn(workspace, caller, line, { doubt: "shown", takesPaths: false });

    const format = commandFormatFor(workspace.checkout, process.cwd());
    const progress = treeProgress();
    const result = await runCommand(workspace, caller, {
      choice,
      command,
      cwd: process.cwd(),
      onProgress: progress.show,
      onStart(outset) {
        progress.end();
        for (const note of noteOnSelection(outset.selected, "run", format)) log.info(note);
        for (const warning of warningsAtOutset(outset)) log.warn(warning);
      },
    });
    if (result.notStarted) log.error(explainProblem(result.notStarted, format).text);
    if (result.changed.length > 0) log.warn(changedInTree(result));
    for (const note of leftOutOfRun(result, { names, choice, command }, format)) log.info(note);
    process.exitCode = result.exitCode;
  },
});
