import { discardChanges } from "@abreast/engine";
import { renderDiscard } from "@abreast/render";
import { type CommandContext, defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { choiceIn, doubtFlags, namesOperand, pathsOperand } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { print } from "../output/print.ts";

const args = { ...namesOperand, ...pathsOperand, ...doubtFlags, ...sessionFlag };

export const discard = defineCommand({
  meta: { name: "discard", description: "Take one author's changes out, and leave everyone else's. restore undoes it" },
  args,
  run: (context) => takeOut(context, undefined),
});

export const undo = defineCommand({
  meta: { name: "undo", description: "Take back a session's last turn, and leave all other work. restore redoes it" },
  args: {
    ...args,
    turns: { type: "string", valueHint: "count", description: "How many of its last turns that changed something" },
  },
  run: (context) => takeOut(context, 1),
});

function takeOut(context: Pick<CommandContext, "data">, turns: number | undefined): void {
  const line = commandLineOf(context);
  const workspace = openWorkspace();
  const caller = callerOf(workspace, line.values("session").at(-1));
  const choice = choiceIn(workspace, caller, line, { doubt: "ask", onlyNew: true, turns });
  const report = discardChanges(workspace, caller, choice);
  print(renderDiscard(report, commandFormatFor(workspace.checkout, process.cwd())));
}
