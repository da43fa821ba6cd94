import * as v from "valibot";
import type { ContextUse } from "../adapter.ts";
import { count, jsonText, maybe } from "../fields.ts";

function lineSchema() {
  // `total_token_usage` adds up every request of the session. The last request alone is what the context holds.
  const info = v.object({
    last_token_usage: v.object({ total_tokens: count() }),
    model_context_window: maybe(count()),
  });
  return v.object({ payload: v.object({ type: v.literal("token_count"), info }) });
}

export function contextUse(rolloutLine: string): ContextUse | undefined {
  if (!rolloutLine.includes('"token_count"')) return undefined;
  const parsed = v.safeParse(jsonText(lineSchema()), rolloutLine);
  if (!parsed.success) return undefined;
  const { last_token_usage, model_context_window } = parsed.output.payload.info;
  return { tokens: last_token_usage.total_tokens, window: model_context_window };
}
