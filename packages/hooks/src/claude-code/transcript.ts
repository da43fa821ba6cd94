import * as v from "valibot";
import type { ContextUse } from "../adapter.ts";
import { count, jsonText, maybe } from "../fields.ts";

function lineSchema() {
  const tokens = v.fallback(count(), 0);
  const usage = v.object({
    input_tokens: count(),
    cache_creation_input_tokens: tokens,
    cache_read_input_tokens: tokens,
    output_tokens: tokens,
  });
  return v.variant("type", [
    v.object({
      type: v.literal("assistant"),
      isSidechain: maybe(v.boolean()),
      message: v.object({ model: maybe(v.string()), usage }),
    }),
    v.object({
      type: v.literal("system"),
      subtype: v.literal("compact_boundary"),
      compactMetadata: v.object({ postTokens: count() }),
    }),
  ]);
}

export function contextUse(transcriptLine: string): ContextUse | undefined {
  // Most lines are long and tell nothing, so they are not parsed.
  if (!transcriptLine.includes('"usage"') && !transcriptLine.includes('"compact_boundary"')) return undefined;
  const parsed = v.safeParse(jsonText(lineSchema()), transcriptLine);
  if (!parsed.success) return undefined;

  const line = parsed.output;
  if (line.type === "system") return { tokens: line.compactMetadata.postTokens };
  // A sidechain is a subagent's context, and a synthetic message is an API error that reports no use.
  if (line.isSidechain || line.message.model === "<synthetic>") return undefined;
  return { tokens: Object.values(line.message.usage).reduce((sum, tokens) => sum + tokens) };
}
