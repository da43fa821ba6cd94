import { resolve } from "node:path";
import { serveChat } from "./chat.ts";
import { binaries } from "./install.ts";
import { MODEL_URL, runOffline, type Workplace } from "./offline.ts";
import { Script, type Step } from "./script.ts";

/** Plays a session of one turn in the real client. Returns, for each step, the text that the model had just been sent. */
export async function runCopilot(place: Workplace, prompt: string, steps: Step[]): Promise<string[]> {
  const script = new Script(steps);
  const model = serveChat(script, (move) => {
    if ("run" in move) return { tool: "bash", input: { command: move.run, description: "Run it", initial_wait: 60 } };
    if ("tool" in move) return move;
    return { tool: "create", input: { path: resolve(place.cwd, move.write), file_text: move.content } };
  });
  const env = {
    ...place.env,
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_BASE_URL: `${MODEL_URL}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "claude-sonnet-4.5",
    // Without this, `-p` runs no hooks in a folder that nobody has trusted.
    GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true",
  };
  try {
    await runOffline([binaries.copilot, "--allow-all-tools", "-p", prompt], { ...place, env }, model.socket);
    return script.finish();
  } finally {
    await model.stop();
  }
}
