import { serveChat } from "./chat.ts";
import { binaries } from "./install.ts";
import { MODEL_URL, runOffline, type Workplace } from "./offline.ts";
import { Script, type Step } from "./script.ts";

const CONFIG = {
  model: "scripted/scripted",
  enabled_providers: ["scripted"],
  share: "disabled",
  provider: {
    scripted: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${MODEL_URL}/v1`, apiKey: "dummy" },
      models: { scripted: { tool_call: true } },
    },
  },
};

/** Plays a session of one turn in the real client. Returns, for each step, the text that the model had just been sent. */
export async function runOpenCode(place: Workplace, prompt: string, steps: Step[]): Promise<string[]> {
  const script = new Script(steps);
  const model = serveChat(script, (move) => {
    if ("run" in move) return { tool: "bash", input: { command: move.run, description: "Run it" } };
    return "tool" in move ? move : { tool: "write", input: { filePath: move.write, content: move.content } };
  });
  const env = {
    ...place.env,
    PWD: place.cwd,
    TMPDIR: model.scratch,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(CONFIG),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    // It tries to install a package beside every folder of plugins.
    npm_config_offline: "true",
  };
  try {
    // With no title given, it would ask the model for one.
    await runOffline([binaries.opencode, "run", "--title", "Test", prompt], { ...place, env }, model.socket);
    return script.finish();
  } finally {
    await model.stop();
  }
}
