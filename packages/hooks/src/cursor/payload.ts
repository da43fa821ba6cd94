import * as v from "valibot";
import { count, jsonText, maybe, text } from "../fields.ts";
import { toolInputSchema } from "../tools.ts";

/** The MCP and file hooks are left out: each repeats a call that `preToolUse` and `postToolUse` report. */
export const EVENTS = [
  "sessionStart",
  "beforeSubmitPrompt",
  "preToolUse",
  "beforeShellExecution",
  "afterShellExecution",
  "postToolUse",
  "postToolUseFailure",
  "subagentStart",
  "subagentStop",
  "preCompact",
  "stop",
  "sessionEnd",
] as const;

export type EventName = (typeof EVENTS)[number];

export function payloadSchema() {
  const maybeText = maybe(text());
  const maybeCount = maybe(count());
  const printed = v.object({ output: maybeText, stdout: maybeText, stderr: maybeText });
  return v.object({
    conversation_id: maybeText,
    session_id: maybeText,
    generation_id: maybeText,
    parent_agent_id: maybeText,
    parent_conversation_id: maybeText,
    child_conversation_id: maybeText,
    workspace_roots: maybe(v.array(maybeText)),
    cwd: maybeText,
    working_directory: maybeText,
    composer_mode: maybeText,
    prompt: maybeText,
    command: maybeText,
    tool_name: maybeText,
    tool_use_id: maybeText,
    tool_input: toolInputSchema(),
    tool_output: maybe(v.union([printed, jsonText(printed)])),
    output: maybeText,
    error_message: maybeText,
    failure_type: maybeText,
    is_interrupt: maybe(v.boolean()),
    tool_call_id: maybeText,
    subagent_id: maybeText,
    context_tokens: maybeCount,
    context_window_size: maybeCount,
    status: maybeText,
    loop_count: maybeCount,
    reason: maybeText,
  });
}

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>>;
