import type { Adapter } from "../adapter.ts";
import { distinct, peek } from "../fields.ts";
import { CLIENT, read } from "./read.ts";
import { wiring } from "./wiring.ts";
import { write } from "./write.ts";

export const cursor: Adapter = {
  name: CLIENT,
  title: "Cursor",
  // The reply's text can arrive after `stop`, so the box cannot be checked.
  capabilities: { enforces: "commands", linksSubagents: false, namesSubagents: true },
  recognises: (payload) => peek(payload, "cursor_version") !== undefined,
  resembles: (payload) => peek(payload, "conversation_id") !== undefined,
  read,
  write,
  // Cursor can lose the output of a hook that exits at once, a refusal included.
  lingerMs: 100,
  callers: (env) => distinct([env.CURSOR_CONVERSATION_ID]),
  // Its transcripts have no documented token counts. Only `preCompact` gives them.
  contextUse: () => undefined,
  wiring,
};
