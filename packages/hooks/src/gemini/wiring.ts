import { CRASH_ALERT, failOpen } from "../fail-open.ts";
import { TIMEOUT_SECONDS, type Wiring } from "../wiring.ts";
import { EVENTS } from "./payload.ts";
import { write } from "./write.ts";

export const wiring: Wiring = {
  file: ".gemini/settings.json",
  committed: true,
  worktreeNeeds: "file",
  rejects: ["a trailing comma", "a byte order mark"],
  required: {},
  entries(command) {
    // Gemini denies a call whose hook complains and ends with a code above 1.
    const line = failOpen(command, write({ alert: CRASH_ALERT }, undefined));
    const group = { hooks: [{ name: "abreast", type: "command", command: line, timeout: TIMEOUT_SECONDS * 1000 }] };
    return {
      ...Object.fromEntries(EVENTS.map((event) => [event, group])),
      PreCompress: { matcher: "manual", ...group },
    };
  },
  switches: {
    files: (env) => [
      env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? "/etc/gemini-cli/settings.json",
      "/Library/Application Support/GeminiCli/settings.json",
      ".gemini/settings.json",
      `${env.GEMINI_CLI_HOME ?? env.HOME}/.gemini/settings.json`,
    ],
    off: [
      { path: ["hooksConfig", "enabled"], value: false },
      { path: ["hooksConfig", "disabled"], value: "abreast" },
    ],
  },
  signs: { inCheckout: [".gemini", "GEMINI.md"], inHome: [".gemini"], programs: ["gemini"] },
  nextSteps: ["Start `gemini` in the checkout's root, and trust the folder. It reads no hooks from a folder above."],
  guards: "file edits and shell commands; Stop asks for the ritual and the status box",
  idleOutput: "{}",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "BeforeTool",
    session_id: session,
    transcript_path: "",
    timestamp: "2026-01-01T00:00:00.000Z",
    cwd,
    tool_name: "write_file",
    tool_input: { file_path: path, content: "" },
  }),
};
