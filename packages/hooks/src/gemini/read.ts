import { resolve } from "node:path";
import * as v from "valibot";
import type { Delivery, Host, Meaning, SignalOrigin } from "../adapter.ts";
import { clientPid } from "../fail-open.ts";
import { eventAmong, unusable } from "../fields.ts";
import { placesOf } from "../tools.ts";
import { EVENTS, type EventName, type Payload, payloadSchema } from "./payload.ts";
import { callOf } from "./tools.ts";

export const CLIENT = "gemini";

/** A command's exit code is told only in the lines that follow its output, and only if it is not 0. */
const FAILED_COMMAND = /\nExit Code: \d+(\n(Signal|Background PIDs|Process Group PGID): .*)*\n<\/untrusted_context>$/;

export function read(input: unknown, host: Host): Delivery | undefined {
  const event = eventAmong(EVENTS, input);
  if (!event) return undefined;
  const payload = v.parse(payloadSchema(), input);
  const session = payload.session_id;
  if (!session) throw unusable("session_id");

  const project = resolve(host.cwd, payload.cwd ?? ".");
  const commandDir = payload.tool_name === "run_shell_command" ? payload.tool_input?.dir_path : undefined;
  const meaning = interpret(event, payload, {
    client: CLIENT,
    session,
    cwd: resolve(project, commandDir ?? "."),
    pid: host.env.GEMINI_SESSION_ID === session ? clientPid(host.env) : undefined,
    transcript: payload.transcript_path,
  });
  return meaning && { event, bodies: {}, ...meaning, places: placesOf(meaning.signal, project, host.cwd) };
}

function interpret(event: EventName, payload: Payload, origin: SignalOrigin): Meaning | undefined {
  const open = { ...origin, carries: "news" } as const;
  const closed = { ...origin, carries: "nothing" } as const;

  switch (event) {
    case "SessionStart": {
      const { source } = payload;
      const known = source === "resume" || source === "clear";
      return { signal: { ...open, kind: "session_start", source: known ? source : "startup" } };
    }
    case "BeforeAgent":
      return { signal: { ...open, kind: "prompt" }, bodies: { prompt: payload.prompt } };
    case "BeforeTool": {
      const { call, bodies } = callOf(payload);
      return { signal: { ...closed, kind: "tool_request", call }, bodies };
    }
    case "Notification":
      if (payload.notification_type !== "ToolPermission") return undefined;
      return { signal: { ...closed, kind: "permission_request" } };
    case "AfterTool": {
      const { call, bodies } = callOf(payload);
      const failed = Boolean(payload.tool_response?.error) || FAILED_COMMAND.test(bodies.output ?? "");
      return { signal: { ...open, kind: "tool_result", call, outcome: failed ? "failed" : "succeeded" }, bodies };
    }
    case "PreCompress":
      // The automatic one fires before every request to the model, whether or not anything is compressed.
      return payload.trigger === "manual" ? { signal: { ...closed, kind: "compaction", phase: "before" } } : undefined;
    case "AfterAgent": {
      const stop = { outcome: "completed", retry: payload.stop_hook_active ?? false, planMode: false } as const;
      return { signal: { ...closed, kind: "stop", ...stop }, bodies: { reply: payload.prompt_response } };
    }
    case "SessionEnd":
      return { signal: { ...closed, kind: "session_end", reason: payload.reason ?? "other" } };
  }
}
