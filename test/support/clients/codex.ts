import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { binaries } from "./install.ts";
import { MODEL_URL, spawnOffline, type Workplace } from "./offline.ts";
import { type Move, Script, type Step, type StreamEvent, serveModel, textOf } from "./script.ts";

const Request = v.object({ input: v.array(v.looseObject({ type: v.optional(v.string()) })) });

/**
 * Plays a session of one turn in the real client, in its default sandbox, with `project` and its hooks trusted.
 * Returns, for each step, the text that the model had just been sent.
 */
export async function runCodex(place: Workplace, project: string, prompt: string, steps: Step[]): Promise<string[]> {
  const script = new Script(steps);
  const model = serveModel("/v1/responses", async (body) => {
    const { input } = v.parse(Request, body);
    const news = input.slice(input.findLastIndex(({ type }) => type?.endsWith("_call")) + 1);
    return stream(await script.next(textOf(news)));
  });
  try {
    const home = join(model.scratch, "codex");
    mkdirSync(home);
    writeFileSync(join(home, "config.toml"), config(project));
    const env = { ...place.env, CODEX_HOME: home, SCRIPTED_KEY: "dummy" };
    const command = [binaries.codex, "exec", "--dangerously-bypass-hook-trust", "--model", "gpt-5.5", prompt];
    const client = spawnOffline(command, { cwd: place.cwd, env }, model.socket);
    await client.stdin.end();
    const [log, exitCode] = await Promise.all([client.stderr.text(), client.exited]);
    // Codex goes on when it rejects a hook's reply, and says so only here.
    if (exitCode !== 0 || /^hook: \w+ Failed/m.test(log)) throw new Error(`Codex exited with ${exitCode}:\n${log}`);
    return script.finish();
  } finally {
    await model.stop();
  }
}

function config(project: string): string {
  return `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`;
}

/** A move as the Responses API streams it. */
function stream(move: Move): StreamEvent[] {
  const id = crypto.randomUUID();
  const usage = { input_tokens: 1200, output_tokens: 20, total_tokens: 1220 };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: itemOf(move, `call_${id}`) },
    { type: "response.completed", response: { id, usage } },
  ];
}

function itemOf(move: Move, call_id: string): object {
  if ("say" in move) return { type: "message", role: "assistant", content: [{ type: "output_text", text: move.say }] };
  if ("run" in move) {
    // A command that outlasts the yield time is left running in the background.
    const input = { cmd: move.run, login: false, yield_time_ms: 30_000 };
    return { type: "function_call", call_id, name: "exec_command", arguments: JSON.stringify(input) };
  }
  const added = move.content.replace(/^(?=.)/gm, "+");
  const patch = `*** Begin Patch\n*** Add File: ${move.write}\n${added}*** End Patch\n`;
  return { type: "custom_tool_call", call_id, name: "apply_patch", input: patch };
}
