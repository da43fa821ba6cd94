// What `agents run` adds to a command, beside a `git status`: bun bench/run.ts [FILES]
import { join } from "node:path";
import { hardware, progress, Rig, source, sourceFile, write } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const FILES = Number(process.argv[2] ?? 50_000);
const CHANGED = 20;
const ROUNDS = 21;
const MOST_TIMES_STATUS = 3;

const rig = new Rig();
progress(`Making a repository of ${FILES} files`);
const { path: cwd, hook } = rig.repository(FILES);
const session_id = crypto.randomUUID();
const env = { CLAUDE_CODE_SESSION_ID: session_id };

function send(hook_event_name: string, fields: object): void {
  rig.run({ command: hook, cwd, input: Buffer.from(JSON.stringify({ session_id, cwd, hook_event_name, ...fields })) });
}

function edit(number: number, version: string): void {
  const tool_input = {
    file_path: join(cwd, sourceFile(Math.floor((number * FILES) / CHANGED))),
    content: source(version),
  };
  const call = { tool_name: "Write", tool_input, tool_use_id: crypto.randomUUID() };
  send("PreToolUse", call);
  write(tool_input.file_path, tool_input.content);
  send("PostToolUse", { ...call, tool_response: {} });
}

const time = (command: string): number => rig.run({ command, cwd, env }).ms;

send("SessionStart", { source: "startup" });
for (let number = 0; number < CHANGED; number++) edit(number, "first");
const firstMs = time("agents run -- true");

const rounds = Array.from({ length: ROUNDS }, (_, round) => {
  progress(`Round ${round + 1} of ${ROUNDS}`);
  edit(round % CHANGED, `round-${round}`);
  return {
    status: time("git status"),
    startUp: time("agents --version"),
    run: time(`agents run -- grep -q round-${round} ${sourceFile(Math.floor(((round % CHANGED) * FILES) / CHANGED))}`),
  };
});

const [status = 0, startUp = 0, run = 0] = (["status", "startUp", "run"] as const).map((name) =>
  median(rounds.map((round) => round[name])),
);
console.log(`${hardware()}\n${FILES} files, ${CHANGED} changed, one edit between runs. Medians of ${ROUNDS}, in ms.`);
console.table({
  "git status": Math.round(status),
  "agents --version": Math.round(startUp),
  "agents run, the first time": Math.round(firstMs),
  "agents run, repeated": Math.round(run),
});
console.log(`A repeated run adds ${(run / status).toFixed(1)} times a git status. The limit is ${MOST_TIMES_STATUS}.`);
process.exitCode = run < MOST_TIMES_STATUS * status ? 0 : 1;
