import * as v from "valibot";
import { count, maybe, text } from "../fields.ts";

export const EVENTS = [
  "SessionStart",
  "BeforeAgent",
  "BeforeTool",
  "Notification",
  "AfterTool",
  "PreCompress",
  "AfterAgent",
  "SessionEnd",
] as const;

export type EventName = (typeof EVENTS)[number];

export function payloadSchema() {
  const maybeText = maybe(text());
  const maybeString = maybe(v.string());
  const maybeFlag = maybe(v.boolean());
  const input = v.object({
    command: maybeText,
    dir_path: maybeText,
    is_background: maybeFlag,
    file_path: maybeText,
    content: maybeString,
    old_string: maybeString,
    new_string: maybeString,
    allow_multiple: maybeFlag,
    start_line: maybe(count()),
    end_line: maybe(count()),
  });
  return v.object({
    session_id: maybeText,
    cwd: maybeText,
    transcript_path: maybeText,
    source: maybeText,
    reason: maybeText,
    trigger: maybeText,
    notification_type: maybeText,
    prompt: maybeText,
    prompt_response: maybeString,
    stop_hook_active: maybeFlag,
    tool_name: maybeText,
    tool_input: maybe(input),
    tool_response: maybe(v.object({ llmContent: maybeString, error: maybe(v.unknown()) })),
  });
}

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>>;
