import type { Folder } from "./machine.ts";

export const CLAUDE = ".claude/settings.local.json";

/** A project whose Bun settings would break either executable, or show in its output, if it heeded them. */
export const BUN_PROJECT = {
  "package.json": "{}",
  "bunfig.toml": 'preload = ["./preload.ts"]\n[define]\n"process.argv" = "[]"\n',
  "preload.ts": 'require("node:fs").writeFileSync("preloaded", "");',
  ".env": "ABREAST_OFF=1\nABREAST_RITUAL=nonsense\n",
};

export function prompt(repo: Folder): string {
  return JSON.stringify({ hook_event_name: "UserPromptSubmit", prompt: "Hello", session_id: "ada", cwd: repo.path });
}
