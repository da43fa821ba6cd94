import type { Wiring } from "../wiring.ts";
import plugin from "./plugin.js" with { type: "text" };

export const wiring: Wiring = {
  file: ".opencode/plugins/abreast.js",
  committed: true,
  worktreeNeeds: "file",
  plugin: (command) => plugin.replace('"{{command}}"', () => JSON.stringify(command)),
  signs: {
    inCheckout: [".opencode", "opencode.json", "opencode.jsonc"],
    inHome: [".config/opencode", ".opencode"],
    programs: ["opencode"],
  },
  nextSteps: [],
  guards: "file edits, patches and shell commands; the ritual is a reminder only",
  idleOutput: "{}",
  probe: ({ session, cwd, path }) => ({
    hook_event_name: "tool.execute.before",
    sessionID: session,
    directory: cwd,
    tool: "write",
    callID: `${session}-write`,
    args: { filePath: path, content: "" },
  }),
};
