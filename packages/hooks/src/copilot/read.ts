import { resolve } from "node:path";
import type { ReportedCall, SignalOf } from "@abreast/coord";
import * as v from "valibot";
import type { Delivery, Host, Meaning, SignalOrigin } from "../adapter.ts";
import { clientPid } from "../fail-open.ts";
import { eventAmong, has, unusable } from "../fields.ts";
import { placesOf } from "../tools.ts";
import { EVENTS, type EventName, type Payload, payloadSchema } from "./payload.ts";
import { callOf } from "./tools.ts";

export const CLIENT = "copilot";

export function read(input: unknown, host: Host): Delivery | undefined {
  // Claude Code's wiring also brings permission requests and subagents' starts, which do not name their event.
  if (!has(input, "hook_event_name") && (has(input, "hookName") || has(input, "agentName"))) return undefined;
  const event = eventAmong(EVENTS, input);
  if (!event) return undefined;
  const payload = v.parse(payloadSchema(), input);
  const session = payload.session_id ?? payload.sessionId;
  if (!session) throw unusable("session_id");

  const cwd = resolve(host.cwd, payload.cwd ?? ".");
  const pid = host.env.COPILOT_CLI ? clientPid(host.env) : undefined;
  const meaning = interpret(event, payload, { client: CLIENT, session, cwd, pid });
  return meaning && { event, bodies: {}, ...meaning, places: placesOf(meaning.signal, host.cwd) };
}

function interpret(event: EventName, payload: Payload, origin: SignalOrigin): Meaning | undefined {
  const { agent_id: child, parent_agent_id: parent } = payload;
  const actor = child && parent ? { ...origin, session: child, parent } : origin;
  const open = { ...actor, carries: "news" } as const;
  const closed = { ...actor, carries: "nothing" } as const;

  switch (event) {
    case "SessionStart":
      return { signal: { ...open, kind: "session_start", source: payload.source === "resume" ? "resume" : "startup" } };
    case "UserPromptSubmit":
      return { signal: { ...open, kind: "prompt" }, bodies: { prompt: payload.prompt } };
    case "PreToolUse": {
      const { call, bodies } = callOf(payload);
      return { signal: { ...open, kind: "tool_request", call }, bodies };
    }
    case "PostToolUse":
    case "PostToolUseFailure": {
      const { call, bodies } = callOf(payload);
      const outcome = event === "PostToolUse" ? outcomeOf(call, bodies.output) : "failed";
      return { signal: { ...open, kind: "tool_result", call, outcome }, bodies };
    }
    case "Notification": {
      // Context here would start a whole new turn.
      const asks = ["permission_prompt", "elicitation_dialog"].includes(payload.notification_type ?? "");
      return asks ? { signal: { ...closed, kind: "permission_request" } } : undefined;
    }
    case "SubagentStop":
      return {
        signal: { ...origin, session: parent ?? origin.session, kind: "subagent_stop", carries: "nothing", child },
      };
    case "PreCompact":
      return { signal: { ...closed, kind: "compaction", phase: "before" } };
    case "Stop": {
      const retry = payload.stop_hook_active ?? false;
      return { signal: { ...closed, kind: "stop", outcome: "completed", retry, planMode: false } };
    }
    case "SessionEnd":
      return { signal: { ...closed, kind: "session_end", reason: payload.reason ?? "other" } };
  }
}

/** Any command that ran is a success to Copilot. Its exit code ends the text, unless it is still running. */
function outcomeOf({ action }: ReportedCall, output = ""): SignalOf<"tool_result">["outcome"] {
  if (action !== "shell") return "succeeded";
  const code = /exit code (\d+)>\s*$/.exec(output)?.[1];
  if (code === undefined) return "finished";
  return code === "0" ? "succeeded" : "failed";
}
