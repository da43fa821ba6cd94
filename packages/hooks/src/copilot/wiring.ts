import { CRASH_ALERT, failOpen } from "../fail-open.ts";
import { TIMEOUT_SECONDS, type Wiring } from "../wiring.ts";
import { EVENTS } from "./payload.ts";
import { write } from "./write.ts";

/** Copilot denies a call whose hook ends in any way but with code 0. */
function lineForCopilot(command: string): string {
  return failOpen(command, write({ alert: CRASH_ALERT }, undefined));
}

/** For the hooks of another client that Copilot runs too. That client runs `command` as it is, with no extra process. */
export function alsoForCopilot(command: string): string {
  return `run() { ${command}; }; [ -n "$COPILOT_CLI" ] || { run; exit; }; ${lineForCopilot("run")}`;
}

export const wiring: Wiring = {
  file: ".github/hooks/abreast.json",
  committed: true,
  worktreeNeeds: "file",
  rejects: ["a comment", "a trailing comma", "a byte order mark"],
  required: { version: 1 },
  entries(command) {
    const entry = { type: "command", command: lineForCopilot(command), timeout: TIMEOUT_SECONDS };
    return Object.fromEntries(EVENTS.map((event) => [event, entry]));
  },
  switches: {
    files: (env) => [
      ".github/copilot/settings.local.json",
      ".github/copilot/settings.json",
      ".claude/settings.local.json",
      ".claude/settings.json",
      `${env.COPILOT_HOME ?? `${env.HOME}/.copilot`}/settings.json`,
    ],
    off: [{ path: ["disableAllHooks"], value: true }],
  },
  signs: { inCheckout: [".github/copilot", ".github/hooks"], inHome: [".copilot"], programs: ["copilot"] },
  nextSteps: ["Start `copilot` here once, and trust the folder. Until then `copilot -p` runs no hooks in it."],
  guards: "file edits, patches and shell commands; Stop asks for the ritual but not the status box",
  idleOutput: "",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "PreToolUse",
    session_id: session,
    timestamp: "2026-01-01T00:00:00.000Z",
    cwd,
    tool_name: "Write",
    tool_input: { path, file_text: "" },
  }),
};
