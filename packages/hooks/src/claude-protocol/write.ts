import type { Reply } from "@abreast/coord";
import type { EventName } from "./payload.ts";

const TAKE_CONTEXT: readonly string[] = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "SubagentStart",
] satisfies EventName[];

/**
 * A key goes only to an event that takes it: Codex fails a hook for any other, and runs the tool. A call that may go
 * on gets no decision, because "allow" would skip the user's permission prompt.
 */
export function writeReply(reply: Reply, event: string | undefined): string {
  // A context makes a stop go on. A "block" would too, but shows the user an error and the model our wired command.
  const context = event === "Stop" ? reply.bounce : event && TAKE_CONTEXT.includes(event) && reply.context;
  const specific = {
    ...(reply.refusal &&
      event === "PreToolUse" && { permissionDecision: "deny", permissionDecisionReason: reply.refusal }),
    ...(context && { additionalContext: context }),
  };
  const output = {
    ...(hasKeys(specific) && { hookSpecificOutput: { hookEventName: event, ...specific } }),
    ...(reply.alert && event !== "SessionEnd" && { systemMessage: reply.alert }),
  };
  return hasKeys(output) ? JSON.stringify(output) : "";
}

function hasKeys(object: object): boolean {
  return Object.keys(object).length > 0;
}
