import { labelOf, planAssign } from "@abreast/coord";
import { CliError, update, usageError } from "@abreast/engine";
import { PERSON } from "@abreast/events-v3";
import { oneLine, quotedFiles } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { authorCalled, operandsOf } from "../command-line/operands.ts";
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
    const workspace = openWorkspace();
    const caller = callerOf(workspace, context.args.session);
    const { before, after } = commandLineOf(context);
    const { ids, paths } = operandsOf(workspace, caller, { before, after });
    const [to] = ids;
    if (!to || ids.length > 1 || paths.length === 0)
      throw usageError("Name one author, and then the paths.", "For example: agents assign me -- src/app.ts");
    const from = commandLineOf(context)
      .values("from")
      .map((name) => authorCalled(workspace.store.read(), caller, name));
    const choice = { worktree: workspace.checkout.worktree.name, ids: from.length > 0 ? from : undefined, paths };

    const { rewrites, label } = update(workspace, caller, (tx) => {
      const rewrites = planAssign(tx, caller?.id ?? PERSON, choice, to);
      return { update: { files: rewrites }, rewrites, label: oneLine(labelOf(tx.view, to)) };
    });
    if (rewrites.length === 0)
      throw new CliError(`There are no such changes to assign to ${label}.`, "See agents who PATH.");
    print(`Assigned the changes in ${quotedFiles(rewrites.map(({ file }) => file))} to ${label}.`);
  },
});
