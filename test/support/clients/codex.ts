import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { binaries } from "./install.ts";
import { MODEL_URL, spawnOffline, type Workplace } from "./offline.ts";
import { type Move, type Step, type StreamEvent, serveScripts, textOf } from "./script.ts";
import { openTerminal, type Terminal } from "./terminal.ts";

const Request = v.object({
  input: v.array(v.looseObject({ type: v.optional(v.string()), role: v.optional(v.string()) })),
  text: v.optional(v.object({ format: v.optional(v.unknown()) })),
});

/**
 * Plays a session of one turn in the real client, in its default sandbox, with `project` and its hooks trusted.
 * Returns, for each step, the text that the model had just been sent.
 */
export async function runCodex(place: Workplace, project: string, prompt: string, steps: Step[]): Promise<string[]> {
  const { model, env } = prepare(place, project);
  model.play(steps);
  try {
    const command = [binaries.codex, "exec", "--dangerously-bypass-hook-trust", prompt];
    const client = spawnOffline(command, { cwd: place.cwd, env }, model.socket);
    await client.stdin.end();
    const [log, exitCode] = await Promise.all([client.stderr.text(), client.exited]);
    // Codex goes on when it rejects a hook's reply, and says so only here.
    if (exitCode !== 0 || /^hook: \w+ Failed/m.test(log)) throw new Error(`Codex exited with ${exitCode}:\n${log}`);
    return model.script.finish();
  } finally {
    await model.stop();
  }
}

/** Opens the real client's terminal interface in a trusted project, and trusts its hooks as a person would. */
export async function openCodex(place: Workplace): Promise<Terminal> {
  const { model, env } = prepare(place, place.cwd);
  const terminal = await openTerminal([binaries.codex], { cwd: place.cwd, env }, model);
  await terminal.choose("› 1. Review hooks", "2");
  await terminal.choose("› 2. Trust all and continue", "Enter");
  await terminal.shows("GPT-5.5 default");
  return terminal;
}

function prepare(place: Workplace, project: string) {
  const model = serveScripts("/v1/responses", async (body, script) => {
    const { input, text } = v.parse(Request, body);
    // The terminal interface also asks for a title, in a format of its own.
    if (text?.format) return stream({ say: "{}" });
    const isOurs = ({ type, role }: (typeof input)[number]) => type?.endsWith("_call") || role === "assistant";
    const move = await script.next(textOf(input.slice(input.findLastIndex(isOurs) + 1)));
    // Codex's login shell may not find `agents`, so the model spells it as it has been told to.
    const told = /run `(\S+) status --task/.exec(textOf(input))?.[1] ?? "agents";
    return stream("run" in move ? { run: move.run.replace(/^agents /, `${told} `) } : move);
  });
  const home = join(model.scratch, "codex");
  mkdirSync(home);
  writeFileSync(join(home, "config.toml"), config(project));
  return { model, env: { ...place.env, CODEX_HOME: home, SCRIPTED_KEY: "dummy" } };
}

function config(project: string): string {
  return `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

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
  if ("tool" in move) {
    const { tool: name, input } = move;
    if (typeof input === "string") return { type: "custom_tool_call", call_id, name, input };
    return { type: "function_call", call_id, name, arguments: JSON.stringify(input) };
  }
  if ("run" in move) {
    // A command that outlasts the yield time is left running in the background.
    const input = { cmd: move.run, yield_time_ms: 30_000 };
    return itemOf({ tool: "exec_command", input }, call_id);
  }
  const added = move.content.replace(/.*\n/g, "+$&");
  const patch = `*** Begin Patch\n*** Add File: ${move.write}\n${added}*** End Patch\n`;
  return itemOf({ tool: "apply_patch", input: patch }, call_id);
}
