import type { Adapter } from "../adapter.ts";
import { distinct, has, peek } from "../fields.ts";
import { CLIENT, read } from "./read.ts";
import { wiring } from "./wiring.ts";
import { write } from "./write.ts";

export const copilot: Adapter = {
  name: CLIENT,
  title: "Copilot CLI",
  // Stop is not given the reply's text, so the box cannot be checked.
  capabilities: { enforces: "commands", linksSubagents: true, namesSubagents: true },
  recognises,
  resembles: () => false,
  read,
  write,
  lingerMs: 0,
  callers: (env) => distinct([env.COPILOT_AGENT_SESSION_ID]),
  // A subagent's shell has an id that no hook ever reports.
  unnamedCaller: (env) => (env.COPILOT_AGENT_SESSION_ID ? "subagent" : undefined),
  contextUse: () => undefined,
  wiring,
};

/** `COPILOT_CLI` in the environment would prove nothing: a Claude Code started from Copilot's shell has it too. */
function recognises(payload: unknown): boolean {
  if (!has(payload, "timestamp") || has(payload, "tool_use_id")) return false;
  return !has(payload, "transcript_path") || (peek(payload, "transcript_path")?.endsWith("/events.jsonl") ?? false);
}
