// What our plugin sends. A team commits the plugin, so one release's must go on working with another's hook.
import * as v from "valibot";
import { count, maybe, text } from "../fields.ts";

/** OpenCode's own names for its hooks and events, but for the first two, which stand for more than one. */
export const EVENTS = [
  "session.start",
  "tool.error",
  "chat.message",
  "tool.execute.before",
  "permission.asked",
  "tool.execute.after",
  "session.compacted",
  "session.idle",
  "session.deleted",
  "dispose",
] as const;

export type EventName = (typeof EVENTS)[number];

export function payloadSchema() {
  const maybeText = maybe(text());
  const maybeString = maybe(v.string());
  const maybeFlag = maybe(v.boolean());
  const args = v.object({
    command: maybeText,
    workdir: maybeText,
    filePath: maybeText,
    content: maybeString,
    oldString: maybeString,
    newString: maybeString,
    replaceAll: maybeFlag,
    patchText: maybeText,
    offset: maybe(count()),
    limit: maybe(count()),
  });
  return v.object({
    sessionID: maybeText,
    parentID: maybeText,
    directory: maybeText,
    pid: maybe(count()),
    resumed: maybeFlag,
    tool: maybeText,
    callID: maybeText,
    args: maybe(args),
    output: maybeString,
    exit: maybe(v.number()),
    /** The name of the error that ended the turn. */
    error: maybeText,
  });
}

export type Payload = v.InferOutput<ReturnType<typeof payloadSchema>>;
