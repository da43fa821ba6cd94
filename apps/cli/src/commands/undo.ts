import { defineCommand } from "citty";
import { discardArgs, takeOut } from "./discard.ts";

export default defineCommand({
  meta: { name: "undo", description: "Take back a session's last turn, and leave all other work. restore redoes it" },
  args: {
    ...discardArgs,
    turns: { type: "string", valueHint: "count", description: "How many of its last turns that changed something" },
  },
  run: (context) => takeOut(context, 1),
});
