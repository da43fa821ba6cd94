import type { Adapter } from "./adapter.ts";
import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { cursor } from "./cursor/index.ts";
import { gemini } from "./gemini/index.ts";
import { opencode } from "./opencode/index.ts";

export const adapters: readonly Adapter[] = [claudeCode, cursor, codex, copilot, gemini, opencode];

/**
 * The adapter for a payload. `wiredAs` is the client named in the wired command. The payload can overrule Claude Code's
 * name, because Cursor and Copilot run its hooks too. It is also the last resort: other clients copy its protocol.
 */
export function adapterFor(payload: unknown, wiredAs: string | undefined): Adapter {
  const named = adapters.find((adapter) => adapter.name === wiredAs);
  if (named && named !== claudeCode) return named;
  return (
    adapters.find((adapter) => adapter.recognises(payload)) ??
    named ??
    adapters.find((adapter) => adapter.resembles(payload)) ??
    claudeCode
  );
}
