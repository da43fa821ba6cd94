import type { SignalOf } from "@abreast/coord";
import * as v from "valibot";
import type { Delivery, Host, Meaning, SignalOrigin } from "../adapter.ts";
import { distinct, eventAmong, unusable } from "../fields.ts";
import { describeCall, type Tools, textEditOf } from "../tools.ts";
import { EVENTS, type EventName, type Payload, patchIn, payloadSchema } from "./payload.ts";
import { whereabouts } from "./whereabouts.ts";

export const CLIENT = "cursor";

const tools: Tools = {
  shell: ["Shell"],
  edit: ["Write", "Edit", "StrReplace", "MultiEdit", "NotebookEdit"],
  delete: ["Delete"],
  patch: ["ApplyPatch"],
  delegate: ["Task"],
  view: ["Read"],
  read: ["Grep", "Glob", "List", "ReadLints", "Fetch", "WebFetch", "WebSearch"],
};

export function read(input: unknown, host: Host): Delivery | undefined {
  const event = eventAmong(EVENTS, input);
  if (!event) return undefined;
  const payload = { ...v.parse(payloadSchema(), input), patch: patchIn(input) };
  const session = payload.conversation_id ?? payload.session_id;
  if (!session) throw unusable("conversation_id");

  const { cwd, file, places } = whereabouts(payload, host);
  // Where Cursor has no parent or no turn to name, it repeats the conversation's id.
  const another = (id: string | undefined) => (id === session ? undefined : id);
  const origin: SignalOrigin = {
    client: CLIENT,
    session,
    parent: another(payload.parent_agent_id) ?? another(payload.parent_conversation_id),
    cwd,
    turn: another(payload.generation_id),
    contextWindow: payload.context_window_size,
    contextTokens: payload.context_tokens,
  };
  const { signal, bodies = {} } = interpret(event, payload, origin, file);
  return { event, signal, bodies, places };
}

function interpret(event: EventName, payload: Payload, origin: SignalOrigin, file: string | undefined): Meaning {
  const open = { ...origin, carries: "news" } as const;
  const closed = { ...origin, carries: "nothing" } as const;

  switch (event) {
    case "sessionStart":
      // This context is sent again with every request, long after it has stopped being true.
      return { signal: { ...origin, kind: "session_start", carries: "intro", source: "startup" } };
    case "beforeSubmitPrompt":
      return { signal: { ...open, kind: "prompt", planMode: isPlanning(payload) }, bodies: { prompt: payload.prompt } };
    case "preToolUse": {
      const { call, bodies } = toolCall(payload, file);
      return { signal: { ...open, kind: "tool_request", call }, bodies };
    }
    case "postToolUse":
    case "postToolUseFailure": {
      const { call, bodies } = toolCall(payload, file);
      const outcome = event === "postToolUse" ? "succeeded" : failureOf(payload);
      return { signal: { ...open, kind: "tool_result", call, outcome, ranMs: payload.duration }, bodies };
    }
    case "beforeShellExecution": {
      const { call, bodies } = shellAlias(payload);
      return { signal: { ...closed, kind: "tool_request", call }, bodies };
    }
    case "afterShellExecution": {
      const { call, bodies } = shellAlias(payload);
      return { signal: { ...closed, kind: "tool_result", call, outcome: "finished", ranMs: payload.duration }, bodies };
    }
    case "subagentStart":
      return { signal: { ...closed, kind: "subagent_start", ...delegation(payload) } };
    case "subagentStop":
      return { signal: { ...closed, kind: "subagent_stop", ...delegation(payload) } };
    case "preCompact":
      return { signal: { ...closed, kind: "compaction", phase: "before" } };
    case "stop":
      return { signal: { ...closed, kind: "stop", ...stopOf(payload) } };
    case "sessionEnd":
      return { signal: { ...closed, kind: "session_end", reason: payload.reason ?? "other" } };
  }
}

function toolCall(payload: Payload, file: string | undefined) {
  const { tool_input: input, tool_output: result } = payload;
  return describeCall(tools, {
    id: payload.tool_use_id,
    tool: payload.tool_name,
    command: payload.patch ?? input?.command,
    file,
    edit: textEditOf(input),
    range: input,
    background: input?.is_background,
    output: distinct([result?.output, result?.stdout, result?.stderr, payload.error_message]).join("\n") || undefined,
  });
}

function shellAlias({ tool_use_id, command, output }: Payload) {
  const { call, bodies } = describeCall(tools, { id: tool_use_id, tool: "Shell", command, file: undefined, output });
  return { call: { ...call, alias: true }, bodies };
}

function failureOf({ is_interrupt, failure_type }: Payload): SignalOf<"tool_result">["outcome"] {
  if (is_interrupt) return "interrupted";
  return failure_type === "permission_denied" ? "refused" : "failed";
}

/** `subagent_id` is the id of the Task call, not of the subagent's conversation. */
function delegation(payload: Payload): Pick<SignalOf<"subagent_start">, "child" | "call"> {
  return {
    child: payload.child_conversation_id,
    call: { id: payload.tool_call_id ?? payload.subagent_id, tool: "Task", action: "delegate", paths: [] },
  };
}

function stopOf(payload: Payload): Pick<SignalOf<"stop">, "outcome" | "retry" | "planMode"> {
  const { status, loop_count = 0 } = payload;
  const unfinished = status === "error" ? "failed" : "interrupted";
  return {
    outcome: status === "completed" ? "completed" : unfinished,
    retry: loop_count > 0,
    planMode: isPlanning(payload),
  };
}

function isPlanning({ composer_mode }: Payload): boolean {
  return composer_mode === "plan" || composer_mode === "ask";
}
