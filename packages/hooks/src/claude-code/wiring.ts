import type { Environment } from "../adapter.ts";
import { hookGroup } from "../claude-protocol/entry.ts";
import { EVENTS } from "../claude-protocol/payload.ts";
import { alsoForCopilot } from "../copilot/wiring.ts";
import { TIMEOUT_SECONDS, type Wiring } from "../wiring.ts";

/** The user waits for this hook on the way out. */
const SESSION_END_TIMEOUT_SECONDS = 5;

const BATCHES_FROM_HOME = ".local/share/abreast/batches";

export function batchFolder({ HOME, CLAUDE_CODE_SESSION_ID: session = "" }: Environment): string | undefined {
  return HOME && /^[\w-]+$/.test(session) ? `${HOME}/${BATCHES_FROM_HOME}/${session}` : undefined;
}

/** Starts no program if the session's folder is there and empty. `cat` saves the client from a broken pipe. */
function unlessBatchIsDone(command: string): string {
  const list = `calls="$HOME/${BATCHES_FROM_HOME}/\${CLAUDE_CODE_SESSION_ID:-none}"; set -- "$calls"/call-*`;
  return `${list}; [ -d "$calls" ] && [ ! -e "$1" ] && exec cat >/dev/null; ${command}`;
}

export const wiring: Wiring = {
  // Unlike settings.json, this one is also loaded from a subfolder, and its permissions hold in an untrusted workspace.
  file: ".claude/settings.local.json",
  committed: false,
  worktreeNeeds: "nothing",
  rejects: ["a comment", "a trailing comma"],
  required: {},
  entries(command) {
    const group = hookGroup(command, TIMEOUT_SECONDS);
    const gate = hookGroup(alsoForCopilot(command), TIMEOUT_SECONDS);
    return {
      ...Object.fromEntries(EVENTS.map((event) => [event, group])),
      // Cursor runs these hooks too, but only from a file in which some group has a matcher.
      PreToolUse: { matcher: "*", ...gate },
      PermissionRequest: gate,
      PostToolBatch: hookGroup(unlessBatchIsDone(command), TIMEOUT_SECONDS),
      SessionEnd: hookGroup(command, SESSION_END_TIMEOUT_SECONDS),
    };
  },
  permissions: {
    path: ["permissions", "allow"],
    rules: (prefixes, subcommands) =>
      prefixes.flatMap((prefix) => subcommands.map((subcommand) => `Bash(${prefix} ${subcommand} *)`)),
  },
  switches: {
    files: (env) => [
      "/etc/claude-code/managed-settings.json",
      "/Library/Application Support/ClaudeCode/managed-settings.json",
      ".claude/settings.local.json",
      ".claude/settings.json",
      `${env.CLAUDE_CONFIG_DIR ?? `${env.HOME}/.claude`}/settings.json`,
    ],
    off: [
      { path: ["disableAllHooks"], value: true },
      { path: ["allowManagedHooksOnly"], value: true },
      { path: ["env", "ABREAST_OFF"], value: "1" },
    ],
    advised: [
      {
        path: ["worktree", "bgIsolation"],
        value: "none",
        note:
          "Claude Code's background sessions (claude --bg) refuse to edit outside a worktree. To let them work in this " +
          'checkout, set "worktree": { "bgIsolation": "none" } in .claude/settings.local.json.',
      },
    ],
  },
  signs: { inCheckout: [".claude", "CLAUDE.md"], inHome: [".claude"], programs: ["claude"] },
  nextSteps: [],
  guards: "file edits and shell commands; Stop asks for the ritual and the status box",
  idleOutput: "",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "PreToolUse",
    session_id: session,
    cwd,
    tool_name: "Write",
    tool_use_id: `${session}-write`,
    tool_input: { file_path: path, content: "" },
  }),
};
