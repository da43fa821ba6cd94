import { beforeAll, describe, expect, test } from "bun:test";
import type { EventBody } from "@abreast/events-v3";
import { type Checkout, checkoutOn, type Session } from "./support/checkout.ts";
import { record } from "./support/history.ts";
import { Machine } from "./support/machine.ts";
import { Running } from "./support/running.ts";

const machine = new Machine().withAgents();
const ACTIVE_LEDGER = ".git/abreast/ledger/000001.ndjson";

describe("a recorded history", () => {
  let checkout: Checkout;
  const log = async (...args: string[]): Promise<string[]> =>
    (await checkout.must(["agents", "log", ...args], { env: { TZ: "Asia/Tokyo" } })).split("\n").filter(Boolean);

  beforeAll(async () => {
    checkout = await checkoutOn(machine);
    record(checkout, (past) => {
      const ada = past.session("codex:one", "2020-03-01T14:59:00Z", { name: "ada" });
      const bo = past.session("cursor:two", "2020-03-01T14:59:30Z", { name: "bo" });
      ada.call("Edit", { paths: ["src/a.ts"], ms: 61_000 });
      bo.now = ada.now;
      bo.call("Write", { paths: ["docs/guide.md"], heldBy: ada.id });
      ada.emit({ type: "session.named", name: "lovelace" });
      ada.emit({ type: "session.ended", reason: "exit" });
      bo.emit({ type: "comet.seen", tail: 3 } as unknown as EventBody);
      // Enough to make the view forget Ada.
      for (let n = 0; n < 30; n += 1) {
        past.session(`codex:${n}`, "2020-03-03T00:00:00Z").emit({ type: "session.ended", reason: "exit" });
      }
    });
  });

  test("reads in local time, with each session's name as of then", async () => {
    expect((await log()).slice(0, 12)).toEqual([
      "2020-03-01 23:59:00  agent-codex:one  session.started    codex (startup)",
      "2020-03-01 23:59:00  agent-ada     session.named      codex:one",
      "2020-03-01 23:59:30  agent-cursor:two  session.started    cursor (startup)",
      "2020-03-01 23:59:30  agent-bo      session.named      cursor:two",
      '2020-03-01 23:59:00  agent-ada     tool.requested     Edit "src/a.ts"',
      "2020-03-02 00:00:01  agent-ada     tool.completed     Edit succeeded after 1m 1s",
      '2020-03-02 00:00:01  agent-bo      tool.requested     Write "docs/guide.md"',
      '2020-03-02 00:00:01  agent-bo      guard.objected     refused: write "docs/guide.md", concerning agent-ada',
      "2020-03-02 00:00:01  agent-bo      tool.completed     Write refused after 0ms",
      "2020-03-02 00:00:01  agent-lovelace  session.named      codex:one",
      "2020-03-02 00:00:01  agent-lovelace  session.ended      exit",
      '2020-03-02 00:00:01  agent-bo      comet.seen         {"tail":3}',
    ]);
  });

  test.each(["ada", "agent-Lovelace", "codex:one", "one"])("--session %s finds one long ended", async (name) => {
    const events = (await log("--json", "--session", name)).map((line) => JSON.parse(line));
    expect(events.map(({ instance_id }) => instance_id)).toEqual(Array(6).fill("codex:one"));
  });

  test("--type takes a type or a prefix, also one that only a newer release knows", async () => {
    expect(await log("--type", "tool")).toHaveLength(4);
    expect(await log("--type", "tool.completed")).toHaveLength(2);
    expect(await log("--type", "wait")).toEqual([]);
    expect(await checkout.json("log", "--type", "comet")).toMatchObject({ type: "comet.seen", tail: 3 });
  });

  test("--file is relative to the working directory, and follows a call to its result", async () => {
    const { stdout } = await checkout.cd("src").agents("log", "--file", "a.ts");
    expect(stdout).toMatch(/^.* Edit "src\/a.ts"\n.* Edit succeeded .*\n$/);
    expect(await log("--file", "docs")).toHaveLength(3);
    expect(await log("--file", "docs", "--type", "tool.completed")).toHaveLength(1);
    expect(await log("--file", "doc")).toEqual([]);
  });

  test("--since takes a local date, a zoned time or a duration, and keeps earlier names", async () => {
    const lines = await log("--since", "2020-03-02");
    expect(lines[0]).toContain("agent-ada     tool.completed");
    expect(await log("--since", "2020-03-01T15:00:01Z")).toEqual(lines);
    expect(await log("--since", "2020-03-03")).toHaveLength(60);
    expect(await log("--since", "3d")).toEqual([]);
  });

  test.each([
    ["--since", "yesterday", "--since does not understand"],
    ["--since", "2020-02-30", "--since does not understand"],
    ["--since", "10", "--since does not understand"],
    ["--session", "nobody", "No session was ever called"],
    ["--type", "too", "No event has the type"],
    ["--file", "..", "outside this checkout"],
  ])("%s %s is wrong usage", async (flag, value, message) => {
    const result = await checkout.agents("log", flag, value);
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test("undrained events show only with --pending, and stay undrained", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = (await checkout.sessions(1)) as [Session];
  await ada.read();
  checkout.write({ "abreast.config.json": "{ not settings" });
  const state = checkout.cd(".git/abreast").snapshot();

  expect((await checkout.agents("log", "--type", "tool")).stdout).toBe("");
  expect((await checkout.agents("log", "--type", "tool", "--pending", "--since", "1h")).stdout).toContain(ada.label);
  expect(checkout.cd(".git/abreast").snapshot()).toEqual(state);
});

test("bookkeeping is left out, unless --all, --json or --type asks for it", async () => {
  const checkout = await checkoutOn(machine);
  record(checkout, (past) => {
    const ada = past.session("codex:one", 0);
    ada.emit({ type: "session.heartbeat" });
    ada.emit({ type: "activity.changed", activity: "working" });
    ada.emit({ type: "news.shown", intro: true });
    ada.emit({ type: "activity.changed", activity: "needs_input" });
  });
  const types = async (...args) => (await checkout.agents("log", ...args)).stdout.match(/\b[a-z]+\.[a-z]+\b/g);
  expect(await types()).toEqual(["session.started", "activity.changed"]);
  expect(await types("--all")).toHaveLength(5);
  expect(await types("--json")).toHaveLength(5);
  expect(await types("--type", "news")).toEqual(["news.shown"]);
});

test("damage is a warning, and costs only its own row", async () => {
  const checkout = await checkoutOn(machine);
  record(checkout, (past) => past.session("codex:one", 0, { name: "ada" }).call("Read"));
  checkout.edit(ACTIVE_LEDGER, '"ada"', '"eve"');
  const { code, stdout, stderr } = await checkout.agents("log");
  expect([code, stdout.trimEnd().split("\n").length]).toEqual([0, 3]);
  expect(stderr).toContain("000001.ndjson");
});

test("a long log arrives whole through a pipe, and a closed pipe is quiet", async () => {
  const checkout = await checkoutOn(machine);
  record(checkout, (past) => {
    const ada = past.session("codex:one", 0);
    for (let n = 0; n < 5000; n += 1) ada.call("Read");
  });
  expect(await checkout.events()).toHaveLength(10_001);
  const script = "{ agents log; echo exit $? >&2; } | sed 1q";
  expect(await checkout.run(["sh", "-c", script])).toMatchObject({ stderr: "exit 0\n" });
});

test("--follow shows an event before its drain, and not again after it", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = (await checkout.sessions(1)) as [Session];
  await using follower = new Running(checkout, ["agents", "log", "--follow", "--json"]);
  await follower.shows("turn.started");
  await ada.read();
  await follower.shows("tool.completed");
  await ada.end();
  await follower.shows("session.ended");
  expect(Bun.JSONL.parse(follower.output)).toEqual(await checkout.events());
});
