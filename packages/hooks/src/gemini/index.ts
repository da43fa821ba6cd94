import type { Adapter } from "../adapter.ts";
import { has } from "../fields.ts";
import { CLIENT, read } from "./read.ts";
import { contextUse } from "./transcript.ts";
import { wiring } from "./wiring.ts";
import { write } from "./write.ts";

export const gemini: Adapter = {
  name: CLIENT,
  title: "Gemini CLI",
  // A subagent's calls are reported as its parent's own, so there is never one to link.
  capabilities: { enforces: "box", linksSubagents: true, namesSubagents: false },
  recognises: () => false,
  resembles: (payload) => has(payload, "timestamp") && has(payload, "transcript_path"),
  read,
  write,
  lingerMs: 0,
  callers: () => [],
  unnamedCaller: (env) => (env.GEMINI_CLI ? "session" : undefined),
  contextUse,
  wiring,
};
