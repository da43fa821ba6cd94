import { TIMEOUT_SECONDS, type Wiring } from "../wiring.ts";
import { EVENTS } from "./payload.ts";

export const wiring: Wiring = {
  file: ".cursor/hooks.json",
  committed: true,
  worktreeNeeds: "file",
  rejects: [],
  required: { version: 1 },
  // No `loop_limit`: at the limit Cursor does not run the stop hook at all, which would hide the end of a retried turn.
  entries: (command) => Object.fromEntries(EVENTS.map((event) => [event, { command, timeout: TIMEOUT_SECONDS }])),
  refusesLinks: true,
  signs: { inCheckout: [".cursor", ".cursorrules"], inHome: [".cursor"], programs: ["cursor", "cursor-agent"] },
  nextSteps: ["Trust this workspace in Cursor, and open it by a path with no symbolic link, or its hooks do not run."],
  guards: "file edits, deletions and shell commands; Stop asks for the ritual but not the status box",
  idleOutput: "{}",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "preToolUse",
    cursor_version: "0",
    conversation_id: session,
    workspace_roots: [cwd],
    tool_name: "Write",
    tool_use_id: `${session}-write`,
    tool_input: { file_path: path, content: "" },
  }),
};
