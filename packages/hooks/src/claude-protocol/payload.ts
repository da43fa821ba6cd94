// Claude Code's hook protocol, which Codex also speaks. Each reads and sends a part of it.
import * as v from "valibot";
import { count, maybe, milliseconds, text } from "../fields.ts";
import { toolInputSchema } from "../tools.ts";

export const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "PostCompact",
  "Stop",
  "StopFailure",
  "Interrupt",
  "SessionEnd",
] as const;

export type EventName = (typeof EVENTS)[number];

export function payloadSchema() {
  const maybeText = maybe(text());
  const maybeFlag = maybe(v.boolean());
  return v.object({
    session_id: maybeText,
    cwd: maybeText,
    transcript_path: maybeText,
    prompt_id: maybeText,
    turn_id: maybeText,
    agent_id: maybeText,
    agent_type: maybe(v.string()),
    permission_mode: maybeText,
    context_window: maybe(v.object({ context_window_size: count() })),
    context_tokens: maybe(count()),
    source: maybeText,
    reason: maybeText,
    prompt: maybeText,
    tool_name: maybeText,
    tool_use_id: maybeText,
    tool_input: toolInputSchema(),
    tool_response: maybe(
      v.union([v.string(), v.object({ stdout: maybeText, stderr: maybeText, backgroundTaskId: maybeText })]),
    ),
    error: maybeText,
    parent_tool_use_id: maybeText,
    tool_target_is_remote: maybeFlag,
    is_interrupt: maybeFlag,
    duration_ms: maybe(milliseconds()),
    tool_calls: maybe(v.array(maybe(v.object({ tool_use_id: text(), tool_response: maybeText })))),
    stop_hook_active: maybeFlag,
    background_tasks: v.fallback(v.optional(v.array(v.unknown())), undefined),
    last_assistant_message: maybe(v.string()),
  });
}

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>>;
