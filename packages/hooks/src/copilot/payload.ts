// An event's spelling in the wiring picks the payload's dialect. This is the one for capitalised names, which are also
// what Copilot finds in Claude Code's settings.
import * as v from "valibot";
import { jsonText, maybe, text } from "../fields.ts";

/** `PermissionRequest` is left out: it fires for every write and command, whether or not the user is asked. */
export const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "SubagentStop",
  "PreCompact",
  "Stop",
  "SessionEnd",
] as const;

export type EventName = (typeof EVENTS)[number];

export function payloadSchema() {
  const maybeText = maybe(text());
  const maybeString = maybe(v.string());
  const input = v.object({
    command: maybeText,
    mode: maybeText,
    detach: maybe(v.boolean()),
    path: maybeText,
    file_text: maybeString,
    old_str: maybeText,
    new_str: maybeString,
    /** The first and the last line. A last line of -1 is the file's end. */
    view_range: maybe(v.array(v.number())),
  });
  return v.object({
    session_id: maybeText,
    /** A notification keeps the other dialect's name for it. */
    sessionId: maybeText,
    cwd: maybeText,
    agent_id: maybeText,
    parent_agent_id: maybeText,
    source: maybeText,
    reason: maybeText,
    prompt: maybeText,
    notification_type: maybeText,
    tool_name: maybeText,
    /** A patch comes as a bare string. */
    tool_input: maybe(v.union([input, jsonText(input), text()])),
    tool_result: maybe(v.object({ text_result_for_llm: maybeString })),
    stop_hook_active: maybe(v.boolean()),
  });
}

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>>;
