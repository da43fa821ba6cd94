import { describe, expect, test } from "bun:test";
import { type Checkout, type Client, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { parseReply, type Said } from "./support/replies.ts";

const machine = new Machine().withAgents();

/** Plays a Cursor conversation. Every reply is checked against what Cursor accepts. */
class Conversation {
  readonly id = crypto.randomUUID();
  private generation = this.id;

  constructor(
    private readonly checkout: Checkout,
    private readonly common: object = {},
    /** Cursor runs the hooks of each of these at once, and joins their replies. */
    private readonly wirings: Client[] = ["cursor"],
  ) {}

  async send(event: string, fields: object = {}): Promise<Said> {
    const payload = {
      hook_event_name: event,
      cursor_version: "3.18.25",
      conversation_id: this.id,
      session_id: this.id,
      generation_id: this.generation,
      workspace_roots: [this.checkout.path],
      ...this.common,
      ...fields,
    };
    const results = await Promise.all(this.wirings.map((client) => this.checkout.hook(payload, { client })));
    const replies = results.map((result) => parseReply("cursor", event, result));
    const joined = (part: keyof Said) => replies.flatMap((reply) => reply[part] || []).join("\n");
    return {
      context: joined("context"),
      refusal: joined("refusal") || undefined,
      bounce: joined("bounce") || undefined,
    };
  }

  prompt(prompt = "Go on.", composer_mode = "agent"): Promise<Said> {
    this.generation = crypto.randomUUID();
    return this.send("beforeSubmitPrompt", { prompt, composer_mode });
  }

  stop(fields: object = {}): Promise<Said> {
    return this.send("stop", { status: "completed", loop_count: 0, ...fields });
  }

  /** A call through the generic hooks. `work` is done between them unless it is refused. */
  async call(tool_name: string, tool_input: unknown, work?: (id: string) => unknown): Promise<Said> {
    const call = { tool_name, tool_input, tool_use_id: `call-${crypto.randomUUID()}\nfc_0` };
    const said = await this.send("preToolUse", call);
    if (said.refusal) {
      await this.send("postToolUseFailure", { ...call, failure_type: "permission_denied" });
    } else {
      await work?.(call.tool_use_id);
      await this.send("postToolUse", call);
    }
    return said;
  }

  write(path: string): Promise<Said> {
    const [old_string, new_string] = [this.checkout.read(path), `edit by ${this.id}\n`];
    const work = () => this.checkout.write({ [path]: new_string });
    return this.call("StrReplace", { path: this.checkout.at(path), old_string, new_string }, work);
  }

  /** A shell call through the aliases alone. */
  async aliases(command: string, fields: object = {}, work?: () => unknown): Promise<Said> {
    const said = await this.send("beforeShellExecution", { command, cwd: "", ...fields });
    if (said.refusal) return said;
    await work?.();
    await this.send("afterShellExecution", { command, ...fields });
    return said;
  }

  shell(command: string, { cwd = "", aliasIds = false } = {}): Promise<Said> {
    const aliases = (id: string) => this.aliases(command, { cwd, tool_use_id: aliasIds ? id : undefined });
    return this.call("Shell", { command, cwd }, aliases);
  }

  /** Opens a Task call, and gives the function that closes it. */
  async delegate(): Promise<(fields?: object) => Promise<Said>> {
    const id = `call-${crypto.randomUUID()}`;
    const subagent = { subagent_id: id, parent_conversation_id: this.id, generation_id: this.id };
    await this.send("preToolUse", { tool_name: "Task", tool_input: {}, tool_use_id: id });
    await this.send("subagentStart", { ...subagent, tool_call_id: id });
    return (fields) => this.send("subagentStop", { ...subagent, status: "completed", ...fields });
  }

  agents(...args: string[]): Promise<string> {
    return this.checkout.must(["agents", ...args], { env: { CURSOR_CONVERSATION_ID: this.id } });
  }

  /** The types of its events that match, with the outcome of those that have one. */
  async history(types: RegExp, options?: { drainedOnly: boolean }): Promise<string[]> {
    const events = await this.checkout.events(options);
    return events
      .filter(({ instance_id, type }) => instance_id.includes(this.id) && types.test(type))
      .map(({ type, outcome }) => (outcome ? `${type} ${outcome}` : type));
  }
}

/** A checkout in which Ada, in Claude Code, holds `src/a.ts`, and a conversation that has sent nothing yet. */
async function besideAda(wirings?: Client[]) {
  const checkout = await checkoutOn(machine, { clients: ["claude-code", "cursor"] });
  const ada = await checkout.newcomer().begin();
  await ada.write("src/a.ts");
  return { checkout, ada, cursor: new Conversation(checkout, {}, wirings) };
}

const TOOLS = /^tool\./;
const TURNS = /^turn\./;
const LIFE = /^session\.(started|ended)/;

describe("edits", () => {
  test("a write is claimed, and a peer's write or deletion is refused", async () => {
    const { ada, cursor, checkout } = await besideAda();
    await cursor.prompt();
    expect((await cursor.write("src/b.ts")).refusal).toBeUndefined();
    expect((await ada.write("src/b.ts")).refusal).toContain('has changes in "src/b.ts"');

    const input = { file_path: checkout.at("src/a.ts"), content: "" };
    expect((await cursor.call("Write", input)).refusal).toContain(`${ada.label} (in a turn) has changes in "src/a.ts"`);
    expect((await cursor.call("Write", JSON.stringify(input))).refusal).toContain(
      `${ada.label} (in a turn) has changes in "src/a.ts"`,
    );
    expect((await cursor.call("Delete", input)).refusal).toContain("it would wipe uncommitted work");
    expect(await cursor.history(/^tool.completed/)).toEqual([
      "tool.completed succeeded",
      ...Array(3).fill("tool.completed refused"),
    ]);
  });
});

describe("shell aliases", () => {
  const call = (outcome: string) => ["tool.requested", `tool.completed ${outcome}`];

  test.each([true, false])(
    "are one call with the generic hooks, for each equal command (ids: %p)",
    async (aliasIds) => {
      const { cursor } = await besideAda();
      await cursor.prompt();
      await cursor.shell("ls", { aliasIds });
      await cursor.shell("ls", { aliasIds });
      expect(await cursor.history(TOOLS)).toEqual([...call("succeeded"), ...call("succeeded")]);
    },
  );

  test("alone, they record each equal command, and wait in the WAL for a boundary", async () => {
    const { cursor } = await besideAda();
    await cursor.prompt();
    await cursor.aliases("ls");
    await cursor.aliases("ls");
    const both = [...call("finished"), ...call("finished")];
    expect(await cursor.history(TOOLS)).toEqual(both);
    expect(await cursor.history(TOOLS, { drainedOnly: true })).toEqual([]);
    await cursor.stop();
    expect(await cursor.history(TOOLS, { drainedOnly: true })).toEqual(both);
  });

  test("alone, they guard and claim", async () => {
    const { ada, cursor, checkout } = await besideAda();
    expect((await cursor.aliases("git reset --hard")).refusal).toContain(
      `${ada.label} (in a turn) has changes in "src/a.ts"`,
    );
    await cursor.aliases("echo new > src/b.ts", {}, () => checkout.write({ "src/b.ts": "new\n" }));
    expect((await ada.write("src/b.ts")).refusal).toContain(
      `agent-cursor:${cursor.id} (in a turn) has changes in "src/b.ts"`,
    );
  });

  test("do not swallow a message, which they cannot carry", async () => {
    const { ada, cursor } = await besideAda();
    await cursor.prompt();
    await ada.agents("send", cursor.id, "Mind the lockfile.");
    await cursor.aliases("ls");
    expect((await cursor.shell("ls")).context).toContain('"Mind the lockfile."');
  });
});

describe("when Cursor also runs Claude Code's wiring", () => {
  test("there is one event, one peer and one message", async () => {
    const { ada, cursor, checkout } = await besideAda(["claude-code", "cursor"]);
    await cursor.send("sessionStart");
    expect((await cursor.prompt()).context.split(ada.label)).toHaveLength(2);
    await ada.agents("send", cursor.id, "Mind the lockfile.");
    expect((await cursor.write("src/b.ts")).context.split("Mind the lockfile.")).toHaveLength(2);
    expect((await cursor.stop()).bounce?.split("Abreast:")).toHaveLength(2);

    expect(await cursor.history(/^(session.started|turn|tool)/)).toEqual([
      "session.started",
      "turn.started",
      "tool.requested",
      "tool.completed succeeded",
      "turn.bounced",
    ]);
    const clients = (await checkout.json("list")).map(({ client }: { client: string }) => client);
    expect(clients.sort()).toEqual(["claude-code", "cursor"]);
  });

  test("that wiring alone guards it, in Cursor's protocol", async () => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code"] });
    const ada = await checkout.newcomer().begin();
    await ada.write("src/a.ts");
    const cursor = new Conversation(checkout, {}, ["claude-code"]);
    expect((await cursor.write("src/a.ts")).refusal).toContain(`${ada.label} (in a turn) has changes in "src/a.ts"`);
  });
});

describe("directories", () => {
  test("a command with an empty cwd runs in the root, and one with a cwd runs there", async () => {
    const { cursor, checkout } = await besideAda();
    expect((await cursor.shell("rm src/a.ts")).refusal).toContain('"src/a.ts"');
    expect((await cursor.shell("rm a.ts")).refusal).toBeUndefined();
    expect((await cursor.shell("rm a.ts", { cwd: checkout.at("src") })).refusal).toContain('"src/a.ts"');
  });

  test("with several roots, the first is not taken for ours", async () => {
    const { checkout } = await besideAda();
    const other = await checkoutOn(machine, { clients: ["cursor"] });
    const cursor = new Conversation(checkout, { workspace_roots: [other.path, checkout.path] });
    await cursor.prompt();
    expect((await cursor.shell("rm src/a.ts")).refusal).toContain('"src/a.ts"');
    expect(await other.events()).toEqual([]);

    expect((await cursor.shell("rm src/a.ts", { cwd: other.path })).refusal).toBeUndefined();
    expect((await cursor.call("Write", { file_path: other.at("src/a.ts") })).refusal).toBeUndefined();
  });
});

describe("sessions and turns", () => {
  test("a prompt before sessionStart starts the one session, and sessionStart says nothing that changes", async () => {
    const { ada, cursor } = await besideAda();
    expect((await cursor.prompt()).context).toContain(`- ${ada.label} (working) edits "src/a.ts"`);
    await ada.agents("send", cursor.id, "Mind the lockfile.");
    expect((await cursor.send("sessionStart")).context).toMatch(/^Abreast: you are agent-\w+\.[^\n]*$/);
    await cursor.stop();
    await cursor.send("sessionEnd", { reason: "user_close" });
    expect(await cursor.history(LIFE)).toEqual(["session.started", "session.ended"]);
    expect(await cursor.history(TURNS)).toEqual(["turn.started", "turn.completed completed"]);
  });

  test("with no session events at all, a tool call makes a live peer", async () => {
    const { cursor, checkout } = await besideAda();
    await cursor.write("src/b.ts");
    expect(await checkout.json("list")).toContainEqual(
      expect.objectContaining({ instance_id: `cursor:${cursor.id}`, live: true, files: ["src/b.ts"] }),
    );
  });

  test("our follow-up, coming back as a prompt, continues the turn", async () => {
    const { cursor } = await besideAda();
    await cursor.prompt();
    await cursor.write("src/b.ts");
    const { bounce = "" } = await cursor.stop();
    expect(bounce).toContain('agents status --task "<focus>"');
    expect(bounce).not.toContain("box");

    expect((await cursor.prompt(bounce)).context).toBe("");
    await cursor.agents("status", "--task", "Edit b");
    expect((await cursor.stop({ loop_count: 1 })).bounce).toBeUndefined();
    expect(await cursor.history(TURNS)).toEqual(["turn.started", "turn.bounced", "turn.completed completed"]);
    expect((await cursor.prompt()).context).toContain("agents status --task");
  });

  test("the commands are enough for a stop, with no box", async () => {
    const { cursor } = await besideAda();
    await cursor.prompt();
    await cursor.write("src/b.ts");
    await cursor.agents("status", "--task", "Edit b");
    expect((await cursor.stop()).bounce).toBeUndefined();
  });

  test.each([
    ["agent", "aborted", "interrupted"],
    ["agent", "error", "failed"],
    ["plan", "completed", "completed"],
    ["ask", "completed", "completed"],
  ])("a turn in %s mode that stops as %s is not bounced", async (mode, status, outcome) => {
    const { cursor } = await besideAda();
    await cursor.prompt("Look around.", mode);
    await cursor.shell("ls");
    expect((await cursor.stop({ status })).bounce).toBeUndefined();
    expect(await cursor.history(TURNS)).toEqual(["turn.started", `turn.completed ${outcome}`]);
  });

  test("preCompact alone brings the table and the reminder back, once", async () => {
    const { ada, cursor } = await besideAda();
    await cursor.prompt();
    expect((await cursor.shell("ls")).context).toBe("");
    await cursor.send("preCompact", { context_tokens: 182_000, context_window_size: 200_000 });
    const { context } = await cursor.shell("ls");
    expect(context).toContain(ada.label);
    expect(context).toContain("agents status --task");
    expect((await cursor.shell("ls")).context).toBe("");
  });
});

describe("subagents", () => {
  async function parentHoldingB() {
    const { cursor: parent, ...rest } = await besideAda();
    await parent.prompt();
    await parent.write("src/b.ts");
    return { parent, ...rest };
  }

  test("an unlinked one is warned about its parent's file while the task is open, and refused a peer's", async () => {
    const { parent, checkout, ada } = await parentHoldingB();
    const finish = await parent.delegate();
    const child = new Conversation(checkout);
    const said = await child.write("src/b.ts");
    expect(said.refusal).toBeUndefined();
    expect(said.context).toContain("Abreast: warning");
    expect((await child.write("src/a.ts")).refusal).toContain(`${ada.label} (in a turn) has changes in "src/a.ts"`);

    await child.write("src/free.ts");
    await finish();
    expect(await child.history(LIFE)).toEqual(["session.started", "session.ended"]);
    expect((await parent.write("src/free.ts")).refusal).toBeUndefined();
    expect((await new Conversation(checkout).write("src/free.ts")).refusal).toContain('has changes in "src/free.ts"');
  });

  test("a conversation with a prompt of its own is refused while the task is open", async () => {
    const { parent, checkout } = await parentHoldingB();
    await parent.delegate();
    const peer = new Conversation(checkout);
    await peer.prompt();
    expect((await peer.write("src/b.ts")).refusal).toContain('has changes in "src/b.ts"');
  });

  test("one that names its parent is of its group", async () => {
    const { parent, checkout } = await parentHoldingB();
    await parent.delegate();
    const child = new Conversation(checkout, { parent_agent_id: parent.id });
    expect(await child.write("src/b.ts")).toEqual({ context: "" });
  });

  test("one that subagentStop names leaves its files to its parent", async () => {
    const { parent, checkout } = await parentHoldingB();
    const finish = await parent.delegate();
    const child = new Conversation(checkout);
    await child.write("src/free.ts");
    await finish({ child_conversation_id: child.id });
    const holders = await checkout.holders();
    expect(holders).toHaveProperty(["src/b.ts"]);
    expect(holders["src/free.ts"]).toBe(holders["src/b.ts"]);
  });
});

test.each([
  ["nothing", ""],
  ["broken JSON", '{"hook_event_name":'],
  ["no conversation", '{"hook_event_name":"preToolUse","cursor_version":"3.18.25"}'],
])("the reply to %s is still valid JSON", async (_, payload) => {
  const checkout = await checkoutOn(machine, { clients: ["cursor"] });
  expect(await checkout.hook(payload, { client: "cursor" })).toEqual({
    code: 0,
    stdout: "{}\n",
    stderr: expect.stringContaining("payload"),
  });
});
