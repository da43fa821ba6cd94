import { discardChanges } from "@abreast/engine";
import { renderDiscard } from "@abreast/render";
import { type CommandContext, defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { choiceIn, doubtFlags, namesOperand, pathsOperand } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { print } from "../output/print.ts";

export const discardArgs = { ...namesOperand, ...pathsOperand, ...doubtFlags, ...sessionFlag };

export default defineCommand({
  meta: { name: "discard", description: "Take one author's changes out, and leave everyone else's. restore undoes it" },
  args: discardArgs,
  run: (context) => takeOut(context, undefined),
});

/** An undo is a discard of the last `turns`. */
export function takeOut(context: Pick<CommandContext, "data">, turns: number | undefined): void {
  const line = commandLineOf(context);
  const workspace = openWorkspace();
  const caller = callerOf(workspace, line.values("session").at(-1));
  const choice = choiceIn(workspace, caller, line, { doubt: "ask", onlyNew: true, turns });
  const report = discardChanges(workspace, caller, choice);
  print(renderDiscard(report, commandFormatFor(workspace.checkout, process.cwd())));
}
