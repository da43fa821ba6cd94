import * as v from "valibot";
import type { ContextUse } from "../adapter.ts";
import { count, jsonText } from "../fields.ts";

export function contextUse(transcriptLine: string): ContextUse | undefined {
  if (!transcriptLine.includes('"tokens"')) return undefined;
  const schema = v.object({ type: v.literal("gemini"), tokens: v.object({ total: count() }) });
  const parsed = v.safeParse(jsonText(schema), transcriptLine);
  return parsed.success ? { tokens: parsed.output.tokens.total } : undefined;
}
