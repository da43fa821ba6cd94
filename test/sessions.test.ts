import { expect, test } from "bun:test";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

const typesOf = (events) => events.map(({ type }) => type);

test("tool events wait in the ready WAL, and the next boundary commits them in causal order", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = await checkout.sessions(1);
  const before = await checkout.json("ledger", "verify");
  expect(before.ready_rows).toBe(0);
  const call = await ada.request("Read", { file_path: checkout.at("README.md") });
  await call.succeed();
  await call.endBatch();
  expect(await checkout.json("ledger", "verify")).toMatchObject({ events: before.events, ready_rows: 2 });
  expect(await Bun.file(before.active_ledger).text()).not.toContain(call.id);

  await ada.stop();
  const [requested, completed] = (await checkout.events({ drainedOnly: true })).slice(before.events);
  expect(requested).toMatchObject({ type: "tool.requested", tool_call_id: call.id });
  expect(completed).toMatchObject({ type: "tool.completed", outcome: "succeeded", caused_by: [requested.id] });
  expect(await checkout.json("ledger", "verify")).toMatchObject({ ready_rows: 0, diagnostics: [] });
});

test("reconcile recovers the last row when no hook follows", async () => {
  const checkout = await checkoutOn(machine);
  await checkout.newcomer().request("Read", {});
  expect(await checkout.events({ drainedOnly: true })).toEqual([]);
  await checkout.must(["agents", "reconcile"]);
  expect(typesOf(await checkout.events({ drainedOnly: true }))).toEqual(["session.started", "tool.requested"]);
});

test("HARNERY_EXPERIMENT_DEFER_V3_DRAIN forces the drain either way", async () => {
  const checkout = await checkoutOn(machine);
  await checkout.newcomer({ env: { HARNERY_EXPERIMENT_DEFER_V3_DRAIN: "1" } }).begin();
  expect((await checkout.json("ledger", "verify")).events).toBe(0);
  await checkout.newcomer({ env: { HARNERY_EXPERIMENT_DEFER_V3_DRAIN: "0" } }).read();
  expect((await checkout.json("ledger", "verify")).ready_rows).toBe(0);
});

test("no prompt, reply, command line or content is stored outside the steps", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = await checkout.sessions(1);
  await ada.prompt("SECRET prompt");
  await ada.write("src/a.ts", "SECRET content");
  await ada.shell("echo SECRET | cat");
  await ada.requestShell("./SECRET-script");
  await ada.stop("SECRET reply");
  await checkout.hook('{"SECRET": ');
  const { stdout } = await checkout.run([Bun.which("grep"), "-rl", "SECRET", checkout.state]);
  expect(stdout.trim().split("\n")).toEqual([expect.stringContaining("/steps/")]);
  const loose = await checkout.run([Bun.which("find"), checkout.state, "-perm", "/077"]);
  expect(loose.stdout).toBe("");
});

test("a session begins with any event, is named at its first boundary, and revives after its end", async () => {
  const checkout = await checkoutOn(machine);
  const ada = checkout.newcomer();
  await ada.read();
  const instance_id = `claude-code:${ada.id}`;
  expect(await checkout.json("list")).toMatchObject([{ instance_id, name: null, client: "claude-code", live: true }]);
  await ada.prompt();
  const [{ name }] = await checkout.json("list");
  expect(name).toMatch(/^[a-z]+$/);
  await ada.end();
  expect(await checkout.json("list")).toEqual([]);
  await ada.read();
  expect(await checkout.json("list")).toMatchObject([{ instance_id, name, live: true }]);
});

test("sessions that start at once get different names", async () => {
  const checkout = await checkoutOn(machine);
  const sessions = Array.from({ length: 16 }, () => checkout.newcomer());
  await Promise.all(sessions.map((session) => session.start()));
  expect(new Set((await checkout.json("list")).map(({ name }) => name)).size).toBe(16);
});

test("list --all has the ended sessions that the view has forgotten", async () => {
  const checkout = await checkoutOn(machine);
  const sessions = Array.from({ length: 30 }, () => checkout.newcomer());
  for (const session of sessions) await session.end();
  const listed = await checkout.json("list", "--all");
  expect(listed.map(({ instance_id }) => instance_id)).toEqual(sessions.map(({ id }) => `claude-code:${id}`));
});

test("activity follows prompts, permission waits and stops, and a late interrupt is not taken for this turn's", async () => {
  const checkout = await checkoutOn(machine, { settings: { ritual: { mode: "off" } } });
  const [ada] = await checkout.sessions(1);
  const activity = async () => (await checkout.json("list"))[0].activity;
  const call = await ada.requestShell("touch x");
  await ada.send("PermissionRequest");
  expect((await checkout.json("list"))[0]).toMatchObject({ activity: "needs_input", tool: "Bash" });
  await call.succeed();
  expect(await activity()).toBe("working");
  const interrupted = ada.turn;
  await ada.prompt();
  await ada.send("Interrupt", { prompt_id: interrupted });
  expect(await activity()).toBe("working");
  await ada.stop();
  expect(await activity()).toBe("idle");
});

test("the reconciler ends a session whose client is gone, with its subagents and open calls", async () => {
  const checkout = await checkoutOn(machine);
  const client = Bun.spawn([Bun.which("sleep"), "600"]);
  const ada = await checkout.newcomer({ env: { CLAUDE_PID: `${client.pid}` } }).begin();
  const call = await (await ada.subagent()).requestWrite("src/a.ts");
  await checkout.must(["agents", "reconcile"]);
  expect(await checkout.json("list")).toHaveLength(2);

  client.kill("SIGKILL");
  await client.exited;
  const [bo] = await checkout.sessions(1);
  expect(await checkout.json("list")).toMatchObject([{ name: bo.name }]);
  expect(await checkout.events()).toContainEqual(
    expect.objectContaining({ type: "tool.completed", tool_call_id: call.id, outcome: "abandoned" }),
  );
  expect(await checkout.holders()).toEqual({});
});

test("a repeated start changes nothing", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = await checkout.sessions(1);
  await ada.subagent("twice");
  const before = await checkout.events();
  await ada.subagent("twice");
  expect((await ada.start("resume")).context).toBe("");
  expect(await checkout.events()).toEqual(before);
});

test("the caller is the named session, or subagent, with the newest open call to agents", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  const child = await ada.subagent("child");
  await bo.requestShell("agents status");
  await child.shell("cd src && agents set-task child");
  await ada.shell("agents set-task parent");
  await checkout.agents("set-task", "named", "--session", bo.name);
  expect((await checkout.json("list")).map(({ task }) => task)).toEqual(["parent", "named", "child"]);
  expect(await checkout.agents("set-task", "nobody")).toMatchObject({ code: 2 });
});
