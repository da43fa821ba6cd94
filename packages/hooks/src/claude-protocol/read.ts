import { resolve } from "node:path";
import type { ReportedCall, SignalOf } from "@abreast/coord";
import * as v from "valibot";
import type { Delivery, Host, Meaning, SignalOrigin } from "../adapter.ts";
import { distinct, eventAmong, unusable } from "../fields.ts";
import { describeCall, placesOf, type Tools, textEditOf } from "../tools.ts";
import { notebookEditOf } from "./notebook.ts";
import { EVENTS, type EventName, type Payload, payloadSchema } from "./payload.ts";

/** How the result begins that a model is given for a call that a rule, a hook or the user did not let run. */
const DENIAL = /^.{0,200}(permission|denied|declined|reject|blocked|hook error|want to proceed)/i;

/** Where the clients that speak this protocol differ. */
export interface Dialect {
  client: string;
  tools: Tools;
  /** What PostToolUse proves about a call. */
  outcomeOf(call: ReportedCall): "succeeded" | "finished";
  /** Its newer versions send PostToolBatch. */
  endsBatches?: true;
  pid?: number;
  projectDir?: string;
}

export function readPayload(dialect: Dialect, input: unknown, host: Host): Delivery | undefined {
  const event = eventAmong(EVENTS, input);
  if (!event) return undefined;
  const payload = v.parse(payloadSchema(), input);
  if (!payload.session_id) throw unusable("session_id");

  const cwd = resolve(host.cwd, payload.cwd ?? ".");
  const root = { client: dialect.client, session: payload.session_id, cwd, pid: dialect.pid };
  const { signal, bodies = {} } = interpret(event, payload, root, dialect);
  return { event, signal, bodies, places: placesOf(signal, dialect.projectDir, host.cwd) };
}

function interpret(event: EventName, payload: Payload, root: SignalOrigin, dialect: Dialect): Meaning {
  const actor = actorOf(payload, root);
  const open = { ...actor, carries: "news" } as const;
  const closed = { ...actor, carries: "nothing" } as const;
  const child = payload.agent_id;
  const childStopped = { ...root, kind: "subagent_stop", carries: "nothing", child } as const;

  switch (event) {
    case "SessionStart": {
      if (payload.source === "compact") return { signal: { ...open, kind: "compaction", phase: "restart" } };
      // `/background` ends the session as `/exit` does, and forks it in another process.
      const follows = payload.source === "fork" ? "prompt_input_exit" : undefined;
      return { signal: { ...open, kind: "session_start", source: sourceOf(payload), follows } };
    }
    case "UserPromptSubmit":
      return { signal: { ...open, kind: "prompt" }, bodies: { prompt: payload.prompt } };
    case "PreToolUse": {
      const { call, bodies } = callOf(payload, dialect.tools);
      return { signal: { ...open, kind: "tool_request", call }, bodies };
    }
    case "PermissionRequest":
      return { signal: { ...closed, kind: "permission_request" } };
    case "PostToolUse":
    case "PostToolUseFailure": {
      const { call, bodies } = callOf(payload, dialect.tools);
      const failure = payload.is_interrupt ? "interrupted" : "failed";
      const outcome = event === "PostToolUse" ? dialect.outcomeOf(call) : failure;
      const ranMs = payload.duration_ms;
      // The versions of Claude Code that time a call are those that report the end of its batch.
      const batched = (dialect.endsBatches && ranMs !== undefined) || undefined;
      return { signal: { ...open, kind: "tool_result", call, outcome, ranMs, batched }, bodies };
    }
    case "PostToolBatch": {
      const calls = distinct(payload.tool_calls?.map((call) => call?.tool_use_id) ?? []);
      const ran = payload.tool_calls?.filter((call) => call?.tool_response && !DENIAL.test(call.tool_response));
      return {
        signal: { ...open, kind: "batch_end", calls, ran: distinct(ran?.map((call) => call?.tool_use_id) ?? []) },
      };
    }
    case "SubagentStart":
      if (actor.teammate) return { signal: { ...open, kind: "prompt" } };
      return { signal: { ...root, kind: "subagent_start", carries: "news", child } };
    case "SubagentStop":
      if (actor.teammate) return { signal: stop(actor, payload, "completed") };
      // A compaction is written by a subagent with no type, whose start is never reported.
      return { signal: payload.agent_type === "" ? { ...root, kind: "heartbeat", carries: "nothing" } : childStopped };
    case "PreCompact":
      return { signal: { ...closed, kind: "compaction", phase: "before" } };
    case "PostCompact":
      return { signal: { ...closed, kind: "compaction", phase: "after" } };
    case "Stop":
      return { signal: stop(actor, payload, "completed"), bodies: { reply: payload.last_assistant_message } };
    case "StopFailure":
      // A subagent that meets an API error gets no SubagentStop.
      return { signal: child && !actor.teammate ? childStopped : stop(actor, payload, "failed") };
    case "Interrupt":
      return {
        signal: {
          ...stop(actor, payload, "interrupted"),
          declined: payload.reason === "permission_denied" || undefined,
        },
      };
    case "SessionEnd":
      return { signal: { ...closed, kind: "session_end", reason: payload.reason ?? "other" } };
  }
}

/** A subagent's hooks carry the root session's id and, in Claude Code, its transcript too. */
function actorOf(payload: Payload, root: SignalOrigin): SignalOrigin {
  const who = payload.agent_id
    ? { session: payload.agent_id, parent: root.session }
    : { transcript: payload.transcript_path };
  return {
    ...root,
    ...who,
    ...(isTeammate(payload) ? { teammate: true } : { turn: payload.prompt_id ?? payload.turn_id }),
    contextWindow: payload.context_window?.context_window_size,
    contextTokens: payload.context_tokens,
  };
}

/** A teammate is reported as a subagent that starts and stops for each turn. Its id holds its name, as its type does. */
function isTeammate({ agent_id, agent_type }: Payload): boolean {
  return Boolean(agent_type && agent_id?.startsWith(`a${agent_type}-`));
}

function sourceOf({ source }: Payload): SignalOf<"session_start">["source"] {
  return source === "resume" || source === "clear" || source === "fork" ? source : "startup";
}

function callOf(payload: Payload, tools: Tools): ReturnType<typeof describeCall> {
  const { tool_input: input, tool_response: response } = payload;
  const result = typeof response === "string" ? { stdout: response } : response;
  const { call, bodies } = describeCall(tools, {
    id: payload.tool_use_id,
    tool: payload.tool_name,
    command: input?.command,
    file: input?.file_path ?? input?.notebook_path,
    edit: input?.notebook_path ? notebookEditOf(input) : textEditOf(input, { takesLineEnd: true }),
    range: input,
    // The result alone tells of a command that the user or a timeout sent to the background.
    background: input?.run_in_background || payload.tool_name === "Monitor" || result?.backgroundTaskId !== undefined,
    output: distinct([result?.stdout, result?.stderr, payload.error]).join("\n") || undefined,
  });
  // Whatever it does on another machine, it writes nothing in this checkout.
  if (payload.tool_target_is_remote)
    return { call: { ...call, action: "read", paths: [], reads: undefined }, bodies: {} };
  // A patch sent through the shell is reported twice, and only the inner report is closed.
  return { call: bodies.patch ? { ...call, wrapper: payload.parent_tool_use_id } : call, bodies };
}

/** Context on a stop would force another model request, so it carries none. */
function stop(actor: SignalOrigin, payload: Payload, outcome: SignalOf<"stop">["outcome"]): SignalOf<"stop"> {
  return {
    ...actor,
    kind: "stop",
    carries: "nothing",
    outcome,
    retry: payload.stop_hook_active ?? false,
    backgroundTasks: payload.background_tasks?.length,
    planMode: payload.permission_mode === "plan",
  };
}
