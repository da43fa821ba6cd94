import { submit } from "@abreast/engine";
import { LIFECYCLES } from "@abreast/events-v3";
import { quoted, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import {
  atMost,
  checkedText,
  MOST_IN_TASK,
  openWorkspace,
  requireCaller,
  sessionFlag,
} from "../command-line/arguments.ts";
import { outcome, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "lifecycle", description: "Declare this session active, blocked or done" },
  args: {
    state: {
      type: "positional",
      required: true,
      description: "active, blocked, or done, which lets peers change and commit its lines",
    },
    reason: { type: "string", valueHint: "text", description: "Why. Required for blocked" },
    ...sessionFlag,
  },
  run({ args }) {
    atMost(1, args._);
    const lifecycle = LIFECYCLES.find((state) => state === args.state);
    if (!lifecycle) throw usageError(`${quoted(args.state)} is no lifecycle.`, `Use one of ${LIFECYCLES.join(", ")}.`);
    const reason = args.reason === undefined ? undefined : checkedText(args.reason, "reason", MOST_IN_TASK);
    if (lifecycle === "blocked" && !reason)
      throw usageError("A blocked session needs a reason.", 'Add --reason "<why>".');
    const workspace = openWorkspace();
    const submitted = submit(workspace, requireCaller(workspace, args.session), {
      command: "lifecycle",
      lifecycle,
      reason,
    });
    print(outcome(submitted, `Lifecycle: ${lifecycle}`, `lifecycle ${lifecycle}`));
  },
});
