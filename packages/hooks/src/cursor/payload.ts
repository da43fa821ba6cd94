import * as v from "valibot";
import { count, jsonText, maybe, milliseconds, peek, text } from "../fields.ts";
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
    duration: maybe(milliseconds()),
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

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>> & { patch?: string | undefined };

/** The text of an `ApplyPatch`. Its input is not documented, so the patch may be all of it, or any one field. */
export function patchIn(payload: unknown): string | undefined {
  if (peek(payload, "tool_name") !== "ApplyPatch") return undefined;
  const fields = v.record(v.string(), v.unknown());
  const schema = v.object({ tool_input: maybe(v.union([fields, jsonText(fields), v.string()])) });
  const { tool_input: input = "" } = v.parse(schema, payload);
  const texts = typeof input === "string" ? [input] : Object.values(input);
  return texts.find((value): value is string => typeof value === "string" && value.includes("*** Begin Patch"));
}
