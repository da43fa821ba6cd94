import type { Reply } from "@abreast/coord";
import type { EventName } from "./payload.ts";

/** Always a JSON object: with no output, Gemini takes the hook's standard error for its reply. */
export function write({ refusal, bounce, context, alert }: Reply, event: string | undefined): string {
  const at = (...events: EventName[]) => events.some((name) => name === event);
  const specific = { hookEventName: event, additionalContext: context };
  return JSON.stringify({
    ...(refusal && at("BeforeTool") && { decision: "deny", reason: refusal }),
    ...(bounce && at("AfterAgent") && { decision: "block", reason: bounce }),
    ...(context && at("SessionStart", "BeforeAgent", "AfterTool") && { hookSpecificOutput: specific }),
    ...(alert && { systemMessage: alert }),
  });
}
