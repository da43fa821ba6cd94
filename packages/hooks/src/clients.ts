import type { Adapter } from "./adapter.ts";
import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import { cursor } from "./cursor/index.ts";

export const adapters: readonly Adapter[] = [claudeCode, cursor, codex];

/**
 * The adapter for a payload. `wiredAs` is the client named in the wired command. The payload can overrule it, because
 * Cursor runs Claude Code's hooks too. Claude Code is the last resort: other clients copy its protocol.
 */
export function adapterFor(payload: unknown, wiredAs: string | undefined): Adapter {
  return (
    adapters.find((adapter) => adapter.recognises(payload)) ??
    adapters.find((adapter) => adapter.name === wiredAs) ??
    adapters.find((adapter) => adapter.resembles(payload)) ??
    claudeCode
  );
}
