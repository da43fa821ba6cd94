import type { Adapter } from "../adapter.ts";
import { distinct, has } from "../fields.ts";
import { CLIENT, read } from "./read.ts";
import { wiring } from "./wiring.ts";

export const opencode: Adapter = {
  name: CLIENT,
  title: "OpenCode",
  // A plugin cannot block the end of a turn.
  capabilities: { enforces: "nothing", linksSubagents: true, namesSubagents: true },
  recognises: () => false,
  resembles: (payload) => has(payload, "sessionID"),
  read,
  // Our own plugin reads the reply, so it needs no translating.
  write: ({ refusal, context, alert }) => JSON.stringify({ refusal, context, alert }),
  lingerMs: 0,
  callers: (env) => distinct([env.ABREAST_OPENCODE_SESSION]),
  contextUse: () => undefined,
  wiring,
};
