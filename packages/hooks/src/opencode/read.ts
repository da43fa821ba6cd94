import { resolve } from "node:path";
import type { SignalOf } from "@abreast/coord";
import * as v from "valibot";
import type { Delivery, Host, Meaning, SignalOrigin } from "../adapter.ts";
import { eventAmong, unusable } from "../fields.ts";
import { type DescribedCall, describeCall, placesOf, type Tools, textEditOf } from "../tools.ts";
import { EVENTS, type EventName, type Payload, payloadSchema } from "./payload.ts";

export const CLIENT = "opencode";

const tools: Tools = {
  shell: ["bash"],
  edit: ["write", "edit", "multiedit"],
  patch: ["apply_patch"],
  delegate: ["task"],
  view: ["read"],
  read: [
    "glob",
    "grep",
    "list",
    "lsp",
    "webfetch",
    "websearch",
    "codesearch",
    "todowrite",
    "todoread",
    "skill",
    "question",
    "plan_enter",
    "plan_exit",
    "invalid",
  ],
};

export function read(input: unknown, host: Host): Delivery | undefined {
  const event = eventAmong(EVENTS, input);
  if (!event) return undefined;
  const payload = v.parse(payloadSchema(), input);
  const { sessionID: session, parentID: parent, pid } = payload;
  if (!session) throw unusable("sessionID");

  const project = resolve(host.cwd, payload.directory ?? ".");
  const cwd = resolve(project, (payload.tool === "bash" && payload.args?.workdir) || ".");
  const meaning = interpret(event, payload, { client: CLIENT, session, parent, cwd, pid });
  return { event, bodies: {}, ...meaning, places: placesOf(meaning.signal, project, host.cwd) };
}

function interpret(event: EventName, payload: Payload, origin: SignalOrigin): Meaning {
  const open = { ...origin, carries: "news" } as const;
  const closed = { ...origin, carries: "nothing" } as const;

  switch (event) {
    case "session.start":
      return { signal: { ...open, kind: "session_start", source: payload.resumed ? "resume" : "startup" } };
    case "chat.message":
      return { signal: { ...open, kind: "prompt" } };
    case "tool.execute.before": {
      // The plugin keeps this context until the call's result can carry it.
      const { call, bodies } = callOf(payload);
      return { signal: { ...open, kind: "tool_request", call }, bodies };
    }
    case "permission.asked":
      return { signal: { ...closed, kind: "permission_request" } };
    case "tool.execute.after": {
      const { call, bodies } = callOf(payload);
      return { signal: { ...open, kind: "tool_result", call, outcome: payload.exit ? "failed" : "succeeded" }, bodies };
    }
    case "tool.error": {
      const { call, bodies } = callOf(payload);
      return { signal: { ...closed, kind: "tool_result", call, outcome: "failed" }, bodies };
    }
    case "session.compacted":
      return { signal: { ...closed, kind: "compaction", phase: "after" } };
    case "session.idle": {
      const { parent, session: child, ...rest } = closed;
      if (parent) return { signal: { ...rest, kind: "subagent_stop", session: parent, child } };
      return { signal: { ...closed, kind: "stop", outcome: turnOutcome(payload), retry: false, planMode: false } };
    }
    case "session.deleted":
      return { signal: { ...closed, kind: "session_end", reason: "deleted" } };
    case "dispose":
      return { signal: { ...closed, kind: "session_end", reason: "exit" } };
  }
}

function callOf({ callID, tool, args, output }: Payload): DescribedCall {
  const { content, oldString, newString, replaceAll } = args ?? {};
  return describeCall(tools, {
    id: callID,
    tool,
    command: args?.patchText ?? args?.command,
    file: args?.filePath,
    // `edit` tries the exact text first. Where that is not in the file, what it did is judged afterwards.
    edit: textEditOf({ content, old_string: oldString, new_string: newString, replace_all: replaceAll }),
    range: args,
    output,
  });
}

function turnOutcome({ error }: Payload): SignalOf<"stop">["outcome"] {
  if (!error) return "completed";
  return error === "MessageAbortedError" ? "interrupted" : "failed";
}
