import type { Choice } from "@abreast/coord";
import { assignChanges, authorCalled, operandsOf } from "@abreast/engine";
import { oneLine, quotedPaths, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "assign", description: "Correct who the changes in some files belong to" },
  args: {
    name: { type: "positional", description: "Their author: a session, me, person or unknown" },
    paths: { type: "positional", required: false, description: "After --: the files and folders" },
    from: { type: "string", valueHint: "name", description: "Only this author's changes" },
    ...sessionFlag,
  },
  run(context) {
    const line = commandLineOf(context);
    const workspace = openWorkspace();
    const caller = callerOf(workspace, context.args.session);
    const { owners, branches, paths } = operandsOf(workspace, caller, line.before, line.after);
    const [to] = owners;
    if (!to || owners.length > 1 || branches.length > 0 || paths.length === 0)
      throw usageError("Name one author, and then the paths.", "For example: agents assign me -- src/app.ts");
    const from = line.values("from").map((name) => authorCalled(workspace, caller, name));
    const choice: Choice = {
      worktree: workspace.checkout.worktree.name,
      owners: from.length > 0 ? from : undefined,
      paths,
      ownLinesOnly: true,
      doubt: "shown",
    };
    const assigned = assignChanges(workspace, caller, choice, to);
    print(`Assigned the changes in ${quotedPaths(assigned.paths, 8)} to ${oneLine(assigned.to.label)}.`);
  },
});
