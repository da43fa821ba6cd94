import type { Adapter } from "../adapter.ts";
import { type Dialect, readPayload } from "../claude-protocol/read.ts";
import { writeReply } from "../claude-protocol/write.ts";
import { distinct, peek } from "../fields.ts";
import { contextUse } from "./rollout.ts";
import { wiring } from "./wiring.ts";

const dialect: Dialect = {
  client: "codex",
  tools: {
    shell: ["Bash"],
    patch: ["apply_patch"],
    delegate: ["spawn_agent", "wait_agent", "collaborationspawn_agent", "collaborationwait_agent"],
    read: ["view_image", "update_plan", "web_search", "tool_search", "list_agent_models", "request_user_input"],
  },
  // A failed patch gets no PostToolUse. A failed command gets one, with no exit code.
  outcomeOf: (call) => (call.action === "edit" ? "succeeded" : "finished"),
};

export const codex: Adapter = {
  name: dialect.client,
  title: "Codex",
  // The reply to a blocked stop can replace the answer that the user asked for.
  capabilities: { enforces: "nothing", linksSubagents: true, namesSubagents: true },
  recognises: () => false,
  resembles: (payload) =>
    peek(payload, "turn_id") !== undefined || /\/rollout-[^/]*$/.test(peek(payload, "transcript_path") ?? ""),
  read: (payload, host) => readPayload(dialect, payload, host),
  write: writeReply,
  lingerMs: 0,
  callers: (env) => distinct([env.CODEX_THREAD_ID, env.CODEX_SESSION_ID]),
  loginShell: true,
  stopDaemon: "codex app-server daemon stop",
  contextUse,
  wiring,
};
