import { describe, expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Checkout, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { parseReply } from "./support/replies.ts";

const COPILOT = ".github/hooks/abreast.json";
const GEMINI = ".gemini/settings.json";
const PLUGIN = ".opencode/plugins/abreast.js";
const ALL = ["copilot", "gemini", "opencode"];

const machine = new Machine().withAgents();

/** A home whose hook is this shell script, or that has none. */
function homeWithHook(script?: string): string {
  const home = machine.folder().path;
  const hook = join(home, ".local/share/abreast/agent-hook");
  mkdirSync(dirname(hook), { recursive: true });
  if (script) writeFileSync(hook, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return home;
}

const problemsOf = async (repo) => JSON.parse((await repo.agents("doctor", "--json")).stdout).findings;
const tasks = async (checkout: Checkout) =>
  Object.fromEntries((await checkout.json("list", "--all")).map(({ instance_id, task }) => [instance_id, task]));

describe("wiring", () => {
  test("init keeps the user's settings and is safe to repeat, and deinit gives them back", async () => {
    const theirs = '// Ours\r\n{\r\n\t"hooks": { "BeforeTool": [{ "hooks": [{ "command": "lint" }] }] }\r\n}\r\n';
    const repo = await machine.repository({ [GEMINI]: theirs });
    const before = repo.snapshot();
    await repo.init(...ALL);
    const wired = repo.snapshot();
    expect(repo.read(GEMINI)).toContain('{ "command": "lint" }');
    for (const file of [COPILOT, GEMINI, PLUGIN]) expect(repo.read(file)).not.toContain(machine.root);
    expect(await problemsOf(repo)).toEqual([]);
    await repo.init();
    expect(repo.snapshot()).toEqual(wired);
    await repo.must(["agents", "deinit"]);
    expect(repo.snapshot()).toEqual(before);
  });

  test("a plugin that was only reformatted is ours still, and one that was changed is a finding", async () => {
    const repo = await machine.repository();
    await repo.init("opencode");
    const lines = repo.read(PLUGIN).replace(/^ +/gm, "\t").replace(/;$/gm, "").split("\n");
    const reformatted = `\uFEFF${lines.join("\r\n")}`;
    repo.write({ [PLUGIN]: reformatted });
    expect(await problemsOf(repo)).toEqual([]);
    await repo.init();
    expect(repo.read(PLUGIN)).toBe(reformatted);

    repo.edit(PLUGIN, "throw new Error", "console.log");
    expect(await problemsOf(repo)).toMatchObject([{ check: "opencode", remedy: "Run agents init opencode." }]);
    await repo.init();
    expect(await problemsOf(repo)).toEqual([]);

    repo.write({ ".opencode/.gitignore": "node_modules\n" });
    await repo.must(["agents", "deinit"]);
    expect([repo.has(".opencode/plugins"), repo.has(".opencode/.gitignore")]).toEqual([false, true]);
  });

  test("someone else's plugin of the same name is left alone", async () => {
    const repo = await machine.repository({ [PLUGIN]: "export const Mine = () => ({});\n" });
    const before = repo.snapshot();
    expect(await repo.agents("init", "opencode")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("is not Abreast's plugin"),
    });
    await repo.agents("deinit");
    expect(repo.snapshot()).toEqual(before);
  });

  test("doctor finds what keeps a client from running the hooks", async () => {
    const repo = await machine.repository({ [GEMINI]: '{ "hooksConfig": { "disabled": ["lint", "abreast"] } }' });
    await repo.init("copilot", "gemini");
    repo.edit(COPILOT, /^/, "\uFEFF");
    expect(await problemsOf(repo)).toMatchObject([
      { check: "copilot", problem: expect.stringContaining("a byte order mark") },
      { check: "gemini", problem: expect.stringContaining("hooksConfig.disabled") },
    ]);
  });

  test.each([
    ["crashes", "echo panic >&2; kill -SEGV $$", true],
    ["exits with 2", "exit 2", true],
    ["is missing", undefined, false],
  ])("a hook that %s lets the call through", async (_, script, alerts) => {
    const checkout = await checkoutOn(machine, { clients: ALL });
    const env = { HOME: homeWithHook(script) };
    for (const client of ["copilot", "gemini"]) {
      const { code, stdout } = await checkout.hook({}, { client, env });
      expect([code, stdout.includes("agents doctor")]).toEqual([0, alerts]);
      expect(JSON.parse(stdout || "{}")).not.toContainAnyKeys(["decision", "permissionDecision"]);
    }
    const input = { sessionID: "s1", tool: "bash", callID: "c1" };
    const [{ thrown, toasts }] = await checkout.callPlugin([{ hook: "tool.execute.before", input }], env);
    expect([thrown, toasts.length > 0]).toEqual([undefined, alerts]);
  });
});

describe("identity", () => {
  const timestamp = "2026-12-26T09:13:16.632Z";

  function gemini(checkout: Checkout, session_id: string, env = {}) {
    return async (hook_event_name: string, command?: string) => {
      const call = command && { tool_name: "run_shell_command", tool_input: { command } };
      const payload = { session_id, cwd: checkout.path, transcript_path: "", timestamp, hook_event_name, ...call };
      return parseReply("gemini", hook_event_name, await checkout.hook(payload, { client: "gemini", env }));
    };
  }

  const setTask = (checkout: Checkout, task: string, env) => checkout.run(["agents", "set-task", task], { env });

  test("a command in Gemini's shell is the session's whose call runs it, and no guess between two", async () => {
    const checkout = await checkoutOn(machine, { clients: ["gemini"] });
    const env = { GEMINI_CLI: "1" };
    const [ada, bo] = ["ada", "bo"].map((id) => gemini(checkout, id));
    for (const send of [ada, bo]) await send("SessionStart");
    expect(await setTask(checkout, "Typed by the user", env)).toMatchObject({ code: 2 });

    await ada("BeforeTool", "agents set-task Parser");
    await bo("BeforeTool", "sleep 60");
    await setTask(checkout, "Parser", env);
    await bo("BeforeTool", "agents set-task Docs");
    expect(await setTask(checkout, "Docs", env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--session"),
    });
    expect(await tasks(checkout)).toEqual({ "gemini:ada": "Parser", "gemini:bo": null });
  });

  test("two Gemini sessions that run a command at once are told apart by their processes", async () => {
    const checkout = await checkoutOn(machine, { clients: ["gemini"] });
    const command = "agents set-task Mine";
    const call = { hook_event_name: "BeforeTool", tool_name: "run_shell_command", tool_input: { command } };
    // This shell is the other client: it runs its hook, and stays for as long as its input is open.
    const other = Bun.spawn(
      [
        "/bin/sh",
        "-c",
        'echo "$1" | /bin/sh -c "$0"; read _',
        checkout.command("gemini"),
        JSON.stringify({ ...call, session_id: "bo" }),
      ],
      {
        cwd: checkout.path,
        env: { ...machine.env, GEMINI_SESSION_ID: "bo" },
        stdin: "pipe",
      },
    );
    await other.stdout.getReader().read();
    await gemini(checkout, "ada", { GEMINI_SESSION_ID: "ada" })("BeforeTool", command);
    await setTask(checkout, "Mine", { GEMINI_CLI: "1" });
    expect(await tasks(checkout)).toEqual({ "gemini:ada": "Mine", "gemini:bo": null });
    await other.stdin.end();
    await other.exited;
  });

  test("Copilot's shell names its session, and a subagent's is found by its open call", async () => {
    const checkout = await checkoutOn(machine, { clients: ["copilot"] });
    const send = (fields) => checkout.hook({ cwd: checkout.path, timestamp, ...fields }, { client: "copilot" });
    await send({ hook_event_name: "SessionStart", session_id: "root" });
    await send({
      ...{ hook_event_name: "PreToolUse", session_id: "child", agent_id: "child", parent_agent_id: "root" },
      ...{ tool_name: "Bash", tool_input: { command: "agents set-task Help" } },
    });
    await setTask(checkout, "Lead", { COPILOT_AGENT_SESSION_ID: "root" });
    await setTask(checkout, "Help", { COPILOT_AGENT_SESSION_ID: "an id that no hook has" });
    const events = await checkout.events();
    const setBy = (task) => events.find((event) => event.task === task)?.instance_id;
    expect(["Lead", "Help"].map(setBy)).toEqual(["copilot:root", "copilot:child"]);
  });
});

test("OpenCode is given what a call earned with its result, and a refusal as an error", async () => {
  const checkout = await checkoutOn(machine, { clients: ["claude-code", "opencode"] });
  const [ada] = await checkout.sessions(1);
  await ada.write("src/a.ts");
  const call = (callID, command) => ({ sessionID: "s1", tool: "bash", callID, args: { command } });
  const before = (input) => ({ hook: "tool.execute.before", input, output: { args: input.args } });
  const [refused, , shell, result] = await checkout.callPlugin([
    before(call("c1", "git stash")),
    before(call("c2", "ls")),
    { hook: "shell.env", input: call("c2", "ls") },
    { hook: "tool.execute.after", input: call("c2", "ls"), output: { output: "src", metadata: { exit: 0 } } },
  ]);
  expect(refused.thrown).toContain(ada.label);
  expect(shell.output.env).toEqual({ ABREAST_OPENCODE_SESSION: "s1" });
  expect(result.output.output).toMatch(/^src\n\n.*you are agent-/s);
});
