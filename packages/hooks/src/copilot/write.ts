import type { Reply } from "@abreast/coord";
import type { EventName } from "./payload.ts";

/** Copilot shows the user each line that is a progress message, and takes the rest for the reply. */
export function write({ refusal, bounce, context, alert }: Reply, event: string | undefined): string {
  const at = (...events: EventName[]) => events.some((name) => name === event);
  const takesContext = at("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure");
  const reply = {
    ...(refusal && at("PreToolUse") && { permissionDecision: "deny", permissionDecisionReason: refusal }),
    ...(context && takesContext && { additionalContext: context }),
    ...(bounce && at("Stop") && { decision: "block", reason: bounce }),
  };
  const lines = [alert && { type: "progress", message: alert }, Object.keys(reply).length > 0 && reply];
  return lines.flatMap((line) => (line ? JSON.stringify(line) : [])).join("\n");
}
