import * as v from "valibot";
import type { Client } from "./checkout.ts";
import type { Result } from "./machine.ts";

/** What a hook's reply says, in any client's protocol. */
export interface Said {
  context: string;
  refusal?: string;
  bounce?: string;
}

const text = v.pipe(v.string(), v.nonEmpty());

/** Throws unless the hook met no problem and its reply holds only what the client accepts for that event. */
export function parseReply(client: Client, event: string, { code, stdout, stderr }: Result): Said {
  if (code !== 0 || stderr !== "") throw new Error(`${event} exited with ${code}: ${stderr}`);
  if (client === "copilot") return fromCopilot(event, stdout || "{}");
  if (client === "gemini") return fromGemini(event, stdout);
  return client === "cursor" ? fromCursor(event, stdout) : fromClaudeProtocol(event, stdout || "{}");
}

function only<Schema extends v.GenericSchema>(event: string, events: RegExp, schema: Schema) {
  return v.optional(events.test(event) ? schema : v.never());
}

function fromClaudeProtocol(event: string, stdout: string): Said {
  const specific = v.strictObject({
    hookEventName: v.literal(event),
    additionalContext: v.optional(text),
    permissionDecision: only(event, /^PreToolUse$/, v.literal("deny")),
    permissionDecisionReason: only(event, /^PreToolUse$/, text),
  });
  const schema = v.strictObject({
    hookSpecificOutput: only(
      event,
      /^(SessionStart|UserPromptSubmit|PreToolUse|PostTool.*|SubagentStart|Stop)$/,
      specific,
    ),
  });
  const { hookSpecificOutput: output } = v.parse(schema, JSON.parse(stdout));
  if (event === "Stop") return { context: "", bounce: output?.additionalContext };
  return {
    context: output?.additionalContext ?? "",
    refusal: output?.permissionDecision && output.permissionDecisionReason,
  };
}

function fromCursor(event: string, stdout: string): Said {
  const gates = /^(preToolUse|beforeShellExecution)$/;
  const schema = v.strictObject({
    permission: only(event, gates, v.literal("deny")),
    user_message: only(event, gates, text),
    agent_message: only(event, gates, text),
    additional_context: only(event, /^(sessionStart|beforeSubmitPrompt|preToolUse|postToolUse(Failure)?)$/, text),
    followup_message: only(event, /^stop$/, text),
  });
  const reply = v.parse(schema, JSON.parse(stdout));
  if (reply.user_message !== reply.agent_message) throw new Error(`The reason is not in both messages: ${stdout}`);
  return {
    context: reply.additional_context ?? "",
    refusal: reply.permission && reply.user_message,
    bounce: reply.followup_message,
  };
}

function fromCopilot(event: string, stdout: string): Said {
  const schema = v.strictObject({
    permissionDecision: only(event, /^PreToolUse$/, v.literal("deny")),
    permissionDecisionReason: only(event, /^PreToolUse$/, text),
    additionalContext: only(event, /^(SessionStart|UserPromptSubmit|PreToolUse|PostToolUse(Failure)?)$/, text),
    decision: only(event, /^Stop$/, v.literal("block")),
    reason: only(event, /^Stop$/, text),
  });
  const reply = v.parse(schema, JSON.parse(stdout));
  return {
    context: reply.additionalContext ?? "",
    refusal: reply.permissionDecision && reply.permissionDecisionReason,
    bounce: reply.decision && reply.reason,
  };
}

function fromGemini(event: string, stdout: string): Said {
  const specific = v.strictObject({ hookEventName: v.literal(event), additionalContext: text });
  const schema = v.strictObject({
    hookSpecificOutput: only(event, /^(SessionStart|BeforeAgent|AfterTool)$/, specific),
    decision: only(event, /^(BeforeTool|AfterAgent)$/, v.literal(event === "BeforeTool" ? "deny" : "block")),
    reason: v.optional(text),
  });
  const { hookSpecificOutput: output, decision, reason } = v.parse(schema, JSON.parse(stdout));
  return {
    context: output?.additionalContext ?? "",
    refusal: decision === "deny" ? reason : undefined,
    bounce: decision === "block" ? reason : undefined,
  };
}
