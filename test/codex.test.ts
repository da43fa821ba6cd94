// What Codex's sandbox does to `agents` is tested with the real client, in real-clients.test.ts.
import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { type Checkout, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { parseReply, type Said } from "./support/replies.ts";

const machine = new Machine().withAgents();

/** Plays a Codex session, or with `agent` a subagent of it. Every reply is checked against what Codex accepts. */
class Thread {
  private turn = crypto.randomUUID();

  constructor(
    private readonly checkout: Checkout,
    readonly id: string = crypto.randomUUID(),
    readonly agent?: string,
  ) {}

  async send(event: string, fields: object = {}): Promise<Said> {
    const subagent = this.agent && { agent_id: this.agent, agent_type: "default" };
    const common = { session_id: this.id, turn_id: this.turn, cwd: this.checkout.path, ...subagent };
    const result = await this.checkout.hook({ hook_event_name: event, ...common, ...fields }, { client: "codex" });
    return parseReply("codex", event, result);
  }

  prompt(): Promise<Said> {
    this.turn = crypto.randomUUID();
    return this.send("UserPromptSubmit", { prompt: "Go on." });
  }

  stop(): Promise<Said> {
    return this.send("Stop", { stop_hook_active: false, last_assistant_message: "Done." });
  }

  /** Sends a call's request, and leaves the call open. */
  async request(tool_name: string, command: string, fields: object = {}) {
    const call = { tool_name, tool_input: { command }, tool_use_id: `call_${crypto.randomUUID()}`, ...fields };
    const said = await this.send("PreToolUse", call);
    return { ...said, id: call.tool_use_id, finish: () => this.send("PostToolUse", call) };
  }

  async write(path: string): Promise<Said> {
    const line = crypto.randomUUID();
    const call = await this.request("apply_patch", patch(update(path, this.checkout.read(path).trim(), line)));
    if (call.refusal) return call;
    this.checkout.write({ [path]: `${line}\n` });
    await call.finish();
    return call;
  }

  async outcomes(): Promise<string[]> {
    const events = await this.checkout.events();
    return events
      .filter(({ type, instance_id }) => type === "tool.completed" && instance_id.includes(this.agent ?? this.id))
      .map(({ tool, outcome }) => `${tool} ${outcome}`);
  }
}

const patch = (...hunks: string[]) => ["*** Begin Patch", ...hunks, "*** End Patch", ""].join("\n");
const update = (path: string, from = "old", to = "new") => `*** Update File: ${path}\n@@\n-${from}\n+${to}`;
const move = (from: string, to: string) => `*** Update File: ${from}\n*** Move to: ${to}\n@@\n-old\n+new`;
const throughShell = (text: string) => `apply_patch <<'EOF'\n${text}EOF`;

/** A checkout in which Ada, in Claude Code, holds `src/a.ts`, and a Codex session in its first turn. */
async function besideAda() {
  const checkout = await checkoutOn(machine, { clients: ["claude-code", "codex"] });
  const ada = await checkout.newcomer().begin();
  await ada.write("src/a.ts", "old\n");
  const codex = new Thread(checkout);
  await codex.send("SessionStart", { source: "startup" });
  return { checkout, ada, codex, firstPrompt: await codex.prompt() };
}

describe("apply_patch", () => {
  test("every form that names a peer's file is refused, and claims nothing", async () => {
    const { checkout, ada, codex } = await besideAda();
    const forms = [
      update("src/a.ts"),
      update(checkout.at("src/a.ts")),
      "*** Add File: src/a.ts\n+new",
      "*** Delete File: src/a.ts",
      move("src/a.ts", "src/c.ts"),
      move("src/b.ts", "src/a.ts"),
    ];
    for (const form of forms) {
      const { refusal } = await codex.request("apply_patch", patch(update("src/free.ts"), form));
      expect({ form, refusal }).toEqual({
        form,
        refusal: expect.stringMatching(`^Abreast refused.*\n${ada.label} .* "src/a.ts"`),
      });
    }
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
  });

  test("one patch claims all of its files, and not those that its lines mention", async () => {
    const { checkout, codex } = await besideAda();
    const added = "*** Add File: docs/new file.md\n+*** Delete File: src/a.ts";
    const text = patch(added, move("src/b.ts", "src/c.ts"), "*** Delete File: README.md");
    expect((await codex.request("apply_patch", text)).refusal).toBeUndefined();
    const held = Object.keys(await checkout.holders());
    expect(held.sort()).toEqual(["README.md", "docs/new file.md", "src/a.ts", "src/b.ts", "src/c.ts"]);
  });

  test("paths are relative to the call's cwd", async () => {
    const { checkout, codex } = await besideAda();
    const from = (folder: string, path: string) =>
      codex.request("apply_patch", patch(update(path)), { cwd: checkout.at(folder) });
    expect((await from("src", "a.ts")).refusal).toContain('"src/a.ts"');
    expect((await from("docs", "../src/a.ts")).refusal).toContain('"src/a.ts"');
    expect((await from("docs", "src/a.ts")).refusal).toBeUndefined();
  });

  test("one sent through the shell is guarded", async () => {
    const { codex } = await besideAda();
    const { refusal } = await codex.request("Bash", `cd src && ${throughShell(patch(update("a.ts")))}`);
    expect(refusal).toContain('"src/a.ts"');
  });

  test("one sent through the shell is claimed, and its result closes the shell call too", async () => {
    const { checkout, ada, codex } = await besideAda();
    const text = patch(update("src/b.ts", "b"));
    const shell = await codex.request("Bash", throughShell(text));
    const inner = await codex.request("apply_patch", text, { parent_tool_use_id: shell.id });
    checkout.write({ "src/b.ts": "new\n" });
    expect(await inner.finish()).toEqual({ context: "" });
    expect(await codex.outcomes()).toEqual(["apply_patch succeeded", "Bash succeeded"]);
    expect((await ada.write("src/b.ts")).refusal).toContain('has changes in "src/b.ts"');
  });

  test("one for a remote target is neither refused nor claimed", async () => {
    const { checkout, ada, codex } = await besideAda();
    const text = patch(update("src/a.ts"), update("src/b.ts"));
    expect((await codex.request("apply_patch", text, { tool_target_is_remote: true })).refusal).toBeUndefined();
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
  });
});

describe("calls that never close", () => {
  test.each<[string, string, (codex: Thread) => Promise<Said>]>([
    ["a stop", "abandoned", (codex) => codex.stop()],
    ["an interrupt", "interrupted", (codex) => codex.send("Interrupt")],
    ["the next prompt", "abandoned", (codex) => codex.prompt()],
  ])("%s closes a failed patch as %s, and frees its file", async (_, outcome, endTurn) => {
    const { ada, codex } = await besideAda();
    await codex.request("apply_patch", patch(update("src/b.ts")));
    expect((await ada.write("src/b.ts")).refusal).toContain('is writing "src/b.ts"');
    await endTurn(codex);
    expect(await codex.outcomes()).toEqual([`apply_patch ${outcome}`]);
    expect((await ada.write("src/b.ts")).refusal).toBeUndefined();
  });

  test("a wait for approval shows, and ends with the turn", async () => {
    const { checkout, codex } = await besideAda();
    const activity = async () =>
      (await checkout.json("list")).find(({ client }: { client: string }) => client === "codex").activity;
    await codex.request("Bash", "npm install");
    await codex.send("PermissionRequest", { tool_name: "Bash" });
    expect(await activity()).toBe("needs_input");
    await codex.stop();
    expect(await activity()).toBe("idle");
  });
});

describe("turns and sessions", () => {
  test("Codex is reminded of the ritual and never blocked", async () => {
    const { codex, firstPrompt } = await besideAda();
    expect(firstPrompt.context).toContain("agents status --task");
    await codex.write("src/b.ts");
    expect(await codex.stop()).toEqual({ context: "" });
  });

  test("a compaction in mid-turn restores the table and the reminder at once, and once", async () => {
    const { checkout, ada, codex } = await besideAda();
    await codex.write("src/b.ts");
    await codex.send("PreCompact");
    await codex.send("PostCompact");
    const { context } = await codex.send("SessionStart", { source: "compact", turn_id: undefined });
    expect(context).toContain(`- ${ada.label} (working) edits "src/a.ts"`);
    expect(context).toContain("agents status --task");

    expect((await codex.write("src/b.ts")).context).toBe("");
    await codex.stop();
    const turns = (await checkout.events()).filter(
      ({ type, instance_id }) => type.startsWith("turn.") && instance_id.includes(codex.id),
    );
    expect(turns.map(({ type }) => type)).toEqual(["turn.started", "turn.completed"]);
    expect((await codex.prompt()).context).toBe("");
  });

  test("a session that never ends goes stale, and its lines can then be rewritten but not wiped", async () => {
    const { ada, codex, checkout } = await besideAda();
    await codex.write("src/b.ts");
    await codex.stop();
    expect((await ada.write("src/b.ts")).refusal).toContain('has changes in "src/b.ts"');

    checkout.write({ "abreast.config.json": JSON.stringify({ coord: { freshness_seconds: 1 } }) });
    await Bun.sleep(1100);
    expect((await ada.write("src/b.ts")).refusal).toMatch(/^Abreast refused.*\(stale\)/s);
    const line = checkout.read("src/b.ts");
    expect((await ada.edit("src/b.ts", line, "ada\n")).refusal).toStartWith("Abreast stopped this once");
    expect((await ada.edit("src/b.ts", line, "ada\n")).refusal).toBeUndefined();
    expect((await codex.prompt()).context).toContain(`${ada.label} rewrote some of your lines in "src/b.ts"`);
  });
});

test("a subagent shares its parent's files, is refused a peer's, and leaves its own to its parent", async () => {
  const { checkout, ada, codex } = await besideAda();
  await codex.write("src/b.ts");
  const child = new Thread(checkout, codex.id, crypto.randomUUID());
  await child.send("SubagentStart");
  expect((await child.write("src/b.ts")).refusal).toBeUndefined();
  expect((await child.write("src/a.ts")).refusal).toContain(`${ada.label} (in a turn) has changes in "src/a.ts"`);
  await child.write("src/free.ts");

  const env = { CODEX_SESSION_ID: codex.id, CODEX_THREAD_ID: child.agent };
  const call = await child.request("Bash", "agents set-task Helping");
  await checkout.must(["agents", "set-task", "Helping"], { env });
  await call.finish();
  expect(await checkout.json("list")).toContainEqual(
    expect.objectContaining({ instance_id: `codex:${child.agent}`, task: "Helping" }),
  );

  await child.send("SubagentStop");
  expect(await checkout.json("list")).toContainEqual(
    expect.objectContaining({ instance_id: `codex:${codex.id}`, files: expect.arrayContaining(["src/free.ts"]) }),
  );
});

describe("the command that Codex is told to run", () => {
  /** Wires Codex for a user whose login shell first runs `profile`. */
  async function toldWith(profile: string) {
    const checkout = await checkoutOn(machine);
    const shell = machine.folder({ shell: `#!/bin/sh\n${profile}\nexec /bin/sh -c "$2"\n` }).at("shell");
    chmodSync(shell, 0o755);
    await checkout.must(["agents", "init", "codex"], { env: { SHELL: shell } });
    const codex = new Thread(checkout);
    const command = /run `(.+?)`/.exec((await codex.prompt()).context)?.[1] ?? "";
    const run = (line: string) => checkout.run([shell, "-lc", line], { env: { CODEX_THREAD_ID: codex.id } });
    return { checkout, codex, command, run, shell };
  }

  test("is plain where the login shell finds it", async () => {
    expect((await toldWith("")).command).toBe('agents status --task "<focus>"');
  });

  test("runs where the login shell sets PATH afresh, and only Codex is told it", async () => {
    const { checkout, codex, command, run } = await toldWith(`PATH=${machine.folder().path}`);
    await codex.request("Bash", command);
    expect(await run(command)).toMatchObject({ code: 0, stdout: expect.stringContaining("┌─ agent-") });
    expect(await checkout.events()).toContainEqual(expect.objectContaining({ invokes_cli: true }));
    expect((await checkout.newcomer().prompt()).context).toContain("run `agents status");
  });

  test("is tried by doctor", async () => {
    const { checkout, shell } = await toldWith('[ -z "$RESET" ] || PATH=/nowhere');
    const doctor = (RESET: string) => checkout.must(["agents", "doctor"], { env: { SHELL: shell, RESET } });
    expect(await doctor("")).not.toContain("login shell");
    expect(await doctor("1")).toContain("Codex is told to run agents, which its login shell cannot");
  });
});

test("a daemon that has kept ABREAST_OFF is shown at each session's start, and by doctor until it is gone", async () => {
  const checkout = await checkoutOn(machine, { clients: ["codex"] });
  const start = (env = {}) =>
    checkout.hook(
      { hook_event_name: "SessionStart", session_id: crypto.randomUUID(), cwd: checkout.path },
      { client: "codex", env },
    );
  const remedy = expect.stringContaining("codex app-server daemon stop");

  expect(JSON.parse((await start({ ABREAST_OFF: "1" })).stdout)).toEqual({ systemMessage: remedy });
  expect(await checkout.events()).toEqual([]);
  expect((await checkout.json("doctor")).findings).toMatchObject([{ check: "codex", remedy }]);
  await start();
  expect((await checkout.json("doctor")).findings).toEqual([]);
});
