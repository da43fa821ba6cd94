import { submit } from "@abreast/engine";
import { quoted } from "@abreast/render";
import { defineCommand } from "citty";
import { checkedText, MOST_IN_TASK, openWorkspace, requireCaller, sessionFlag } from "../command-line/arguments.ts";
import { outcome, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "set-task", description: "Say what this session is working on" },
  args: {
    text: { type: "positional", description: `The task, in ${MOST_IN_TASK} characters at most` },
    ...sessionFlag,
  },
  run({ args }) {
    const task = checkedText(args._.join(" "), "task", MOST_IN_TASK);
    const workspace = openWorkspace();
    const submitted = submit(workspace, requireCaller(workspace, args.session), { command: "set-task", task });
    print(outcome(submitted, `Task: ${quoted(task)}`, `task ${quoted(task)}`));
  },
});
