import { describe, expect, test } from "bun:test";
import type { Reply } from "@abreast/coord";
import { adapterFor } from "../src/index.ts";

type Case = [event: string | undefined, reply: Reply, output: string];

const everything: Reply = { refusal: "No.", bounce: "Again.", context: "News.", alert: "Disk full." };

describe.each(["claude-code", "codex"])("%s", (client) => {
  const denial = '"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"No."';
  const withContext = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart"];

  test.each<Case>([
    ["PreToolUse", {}, ""],
    ["PreToolUse", { context: "" }, ""],
    ["PreToolUse", { refusal: "No." }, `{"hookSpecificOutput":{${denial}}}`],
    [
      "PreToolUse",
      everything,
      `{"hookSpecificOutput":{${denial},"additionalContext":"News."},"systemMessage":"Disk full."}`,
    ],
    ...withContext.map(
      (event): Case => [
        event,
        { context: "News." },
        `{"hookSpecificOutput":{"hookEventName":"${event}","additionalContext":"News."}}`,
      ],
    ),
    [
      "Stop",
      everything,
      '{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"Again."},"systemMessage":"Disk full."}',
    ],
    ["Stop", { context: "News." }, ""],
    ["SubagentStop", everything, '{"systemMessage":"Disk full."}'],
    ["PreCompact", everything, '{"systemMessage":"Disk full."}'],
    ["SessionEnd", everything, ""],
    [undefined, everything, '{"systemMessage":"Disk full."}'],
  ])("%s with %j", (event, reply, output) => {
    expect(adapterFor({}, client).write(reply, event)).toBe(output);
  });
});

describe("cursor", () => {
  const denial = '"permission":"deny","user_message":"No.","agent_message":"No."';
  const withContext = ["sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure"];

  test.each<Case>([
    ["preToolUse", {}, "{}"],
    ["preToolUse", { context: "News." }, '{"additional_context":"News."}'],
    ["preToolUse", everything, `{${denial},"additional_context":"News."}`],
    ["beforeShellExecution", everything, `{${denial}}`],
    ["afterShellExecution", everything, "{}"],
    ...withContext.map((event): Case => [event, everything, '{"additional_context":"News."}']),
    ["stop", everything, '{"followup_message":"Again."}'],
    ["subagentStop", everything, "{}"],
    ["preCompact", everything, '{"user_message":"Disk full."}'],
    [undefined, everything, "{}"],
  ])("%s with %j", (event, reply, output) => {
    expect(adapterFor({}, "cursor").write(reply, event)).toBe(output);
  });
});
