import { labelOf, planDiscard } from "@abreast/coord";
import { CliError, choiceOf, unstage, update } from "@abreast/engine";
import { messageOf, PERSON } from "@abreast/events-v3";
import { commandOn, oneLine, quotedFiles, quotedPaths } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { operandsOf } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "discard", description: "Take one author's changes out, and leave everyone else's. restore undoes it" },
  args: {
    names: { type: "positional", required: false, description: "Whose changes. By default, your own" },
    paths: { type: "positional", required: false, description: "After --: only these files and folders" },
    ...sessionFlag,
  },
  run(context) {
    const workspace = openWorkspace();
    const caller = callerOf(workspace, context.args.session);
    const choice = choiceOf(workspace, caller, operandsOf(workspace, caller, commandLineOf(context)));
    const { rewrites, spared, whose, access } = update(workspace, caller, (tx, access) => {
      const plan = planDiscard(tx, caller?.id ?? PERSON, choice);
      const whose = choice.ids.map((id) => oneLine(labelOf(tx.view, id))).join(" and ");
      return { ...plan, update: { files: plan.rewrites }, whose, access };
    });

    const kept = `The changes in ${quotedPaths(spared, 8)} are only inferred, or from an earlier conversation, and go only if you name their path.`;
    if (rewrites.length === 0)
      throw new CliError(`There is nothing of ${whose}'s to discard.`, spared.length > 0 ? kept : undefined);
    const files = rewrites.map(({ file }) => file);
    const undo = commandOn(commandFormatFor(workspace.checkout, process.cwd()), "restore", files);
    print(`Discarded the changes of ${whose} in ${quotedFiles(files)}. ${undo} brings them back.`);
    if (spared.length > 0) print(kept);
    try {
      unstage(access, rewrites);
    } catch (error) {
      log.warn(`The index still has some of them: ${messageOf(error)}`);
    }
  },
});
