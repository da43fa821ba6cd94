import { hookGroup } from "../claude-protocol/entry.ts";
import type { EventName } from "../claude-protocol/payload.ts";
import { TIMEOUT_SECONDS, type Wiring } from "../wiring.ts";

const EVENTS: readonly EventName[] = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "PostCompact",
  "Stop",
];

/** The most that Codex allows at an interrupt and at a session's end. */
const SHORT_TIMEOUT_SECONDS = 3;

export const wiring: Wiring = {
  file: ".codex/hooks.json",
  committed: true,
  worktreeNeeds: "folder",
  rejects: ["a comment", "a trailing comma", "a byte order mark"],
  required: {},
  // Codex stops running a hook whose entry has changed, even in its timeout, until the user trusts it again.
  entries: (command) => ({
    ...Object.fromEntries(EVENTS.map((event) => [event, hookGroup(command, TIMEOUT_SECONDS)])),
    Interrupt: hookGroup(command, SHORT_TIMEOUT_SECONDS),
    SessionEnd: hookGroup(command, SHORT_TIMEOUT_SECONDS),
  }),
  signs: { inCheckout: [".codex"], inHome: [".codex"], programs: ["codex"] },
  nextSteps: [
    "Start `codex` here once, and trust the project and its new hooks. Until then Codex skips them without a warning.",
    "Commit .codex/hooks.json: Codex runs no hooks in a linked worktree that has no .codex folder.",
  ],
  guards: "patches and shell commands; the ritual is a reminder only",
  idleOutput: "",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "PreToolUse",
    session_id: session,
    turn_id: `${session}-turn`,
    cwd,
    tool_name: "apply_patch",
    tool_use_id: `${session}-write`,
    tool_input: { command: `*** Begin Patch\n*** Add File: ${path}\n+\n*** End Patch\n` },
  }),
};
