import type { Reply } from "@abreast/coord";
import type { EventName } from "./payload.ts";

/** Always a JSON object: Cursor logs empty output as a failure, and blocks the call on anything else. */
export function write({ refusal, bounce, context, alert }: Reply, event: string | undefined): string {
  const at = (...events: EventName[]) => events.some((name) => name === event);
  const takesContext = at("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure");
  // The docs give the model `agent_message`, and the local runner gives it `user_message`.
  const denial = { permission: "deny", user_message: refusal, agent_message: refusal };
  return JSON.stringify({
    ...(refusal && at("preToolUse", "beforeShellExecution") && denial),
    ...(context && takesContext && { additional_context: context }),
    ...(bounce && at("stop") && { followup_message: bounce }),
    // No other event shows the user a message without also refusing something.
    ...(alert && at("preCompact") && { user_message: alert }),
  });
}
