import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as v from "valibot";
import { binaries } from "./install.ts";
import { MODEL_URL, spawnOffline, type Workplace } from "./offline.ts";
import { type Move, type Step, type StreamEvent, serveScripts, textOf } from "./script.ts";
import { openTerminal, type Terminal } from "./terminal.ts";

const Request = v.object({
  model: v.string(),
  tools: v.optional(v.array(v.unknown())),
  messages: v.array(v.object({ role: v.string(), content: v.unknown() })),
});
const Output = v.pipe(v.string(), v.parseJson(), v.object({ type: v.string() }));

export interface ClaudeCode extends AsyncDisposable {
  /** The client's id for the session. */
  id: string;
  /** Plays one turn. Returns, for each step, the text that the model had just been sent. */
  prompt(text: string, steps: Step[]): Promise<string[]>;
}

/** Starts the real client, headless. It may edit files; any command that writes needs a rule in `allowedTools`. */
export function startClaudeCode(place: Workplace, allowedTools: string[] = []): ClaudeCode {
  const id = crypto.randomUUID();
  const { model, env } = prepare(place);
  const command = [
    ...[binaries.claudeCode, "--print", "--verbose", "--session-id", id, "--permission-mode", "acceptEdits"],
    ...["--input-format", "stream-json", "--output-format", "stream-json"],
    ...allowedTools.flatMap((rule) => ["--allowedTools", rule]),
  ];
  const client = spawnOffline(command, { cwd: place.cwd, env }, model.socket);
  const stderr = client.stderr.text();
  const lines = createInterface({ input: Readable.from(client.stdout) })[Symbol.asyncIterator]();

  return {
    id,
    async prompt(text, steps) {
      model.play(steps);
      client.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: text } })}\n`);
      await client.stdin.flush();
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        if (v.parse(Output, line.value).type === "result") return model.script.finish();
      }
      throw new Error(`Claude Code exited in mid-turn:\n${await stderr}`);
    },
    async [Symbol.asyncDispose]() {
      await client.stdin.end();
      await client.exited;
      await model.stop();
    },
  };
}

/** Opens the real client's terminal interface. It may edit files, and asks before any command that writes. */
export async function openClaudeCode(place: Workplace): Promise<Terminal> {
  const { model, env } = prepare(place);
  await onboard(place, env);
  const command = [binaries.claudeCode, "--permission-mode", "acceptEdits"];
  const terminal = await openTerminal(command, { cwd: place.cwd, env }, model);
  await terminal.shows("accept edits on");
  return terminal;
}

/** Plays one turn of a session started with `claude --bg`. Returns what the model was sent, as `prompt` does. */
export async function runInBackground(place: Workplace, prompt: string, steps: Step[]): Promise<string[]> {
  const { model, env } = prepare(place);
  await onboard(place, env);
  const { promise: played, resolve: end } = Promise.withResolvers<void>();
  const last = (): Move => {
    end();
    return { say: "Done." };
  };
  model.play([...steps, last]);
  // The command returns at once, and `cat` keeps the namespace, and so the session, until its input is closed.
  const start = [
    "sh",
    "-c",
    '"$0" --bg --permission-mode acceptEdits "$1" </dev/null && cat',
    binaries.claudeCode,
    prompt,
  ];
  const client = spawnOffline(start, { cwd: place.cwd, env }, model.socket);
  const code = await Promise.race([played, client.exited]);
  await client.stdin.end();
  await client.exited;
  await model.stop();
  if (code !== undefined) throw new Error(`claude --bg exited with ${code}:\n${await client.stderr.text()}`);
  return model.script.finish();
}

function onboard({ cwd }: Workplace, env: ReturnType<typeof prepare>["env"]): Promise<number> {
  const onboarded = {
    hasCompletedOnboarding: true,
    theme: "dark",
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY], rejected: [] },
    projects: { [cwd]: { hasTrustDialogAccepted: true } },
  };
  return Bun.write(join(env.CLAUDE_CONFIG_DIR, ".claude.json"), JSON.stringify(onboarded));
}

function prepare(place: Workplace) {
  const model = serveScripts("/v1/messages", async (body, script) => {
    const { model, messages, tools = [] } = v.parse(Request, body);
    const news = textOf(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
    // The terminal interface also asks for a title, and for a prompt to suggest.
    const isAside = tools.length === 0 || news.includes("SUGGESTION MODE");
    return stream(model, isAside ? { say: "Nothing." } : await script.next(news), place.cwd);
  });
  const env = {
    ...place.env,
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: MODEL_URL,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CONFIG_DIR: join(model.scratch, "config"),
    // Or its task files and its socket would go to folders that other clients on the machine use.
    CLAUDE_CODE_TMPDIR: model.scratch,
    XDG_RUNTIME_DIR: model.scratch,
  };
  return { model, env };
}

/** A move as the Messages API streams it. */
function stream(model: string, move: Move, cwd: string): StreamEvent[] {
  const id = crypto.randomUUID().replaceAll("-", "");
  const usage = { input_tokens: 1200, output_tokens: 20 };
  const toolUse = (name: string, input: object) => ({
    block: { type: "tool_use", id: `toolu_${id}`, name, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
    reason: "tool_use",
  });
  const content = () => {
    if ("tool" in move) return toolUse(move.tool, move.input);
    if ("run" in move) return toolUse("Bash", { command: move.run });
    if ("write" in move) return toolUse("Write", { file_path: resolve(cwd, move.write), content: move.content });
    return { block: { type: "text", text: "" }, delta: { type: "text_delta", text: move.say }, reason: "end_turn" };
  };
  const { block, delta, reason } = content();
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: reason }, usage },
    { type: "message_stop" },
  ];
}
