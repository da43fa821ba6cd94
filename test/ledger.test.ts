import { describe, expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Event } from "@abreast/events-v3";
import { Random } from "../packages/events-v3/test/support/random.ts";
import { type Checkout, checkoutOn, type Session } from "./support/checkout.ts";
import { whileLocked } from "./support/locks.ts";
import { Machine, PACKAGE_ROOT } from "./support/machine.ts";

const machine = new Machine().withAgents();
const CLEAN = { ready_rows: 0, intake_signals: 0, diagnostics: [] };

/** Ada holds src/a.ts, and all is drained. */
async function twoSessions() {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = (await checkout.sessions(2)) as [Session, Session];
  await ada.write("src/a.ts");
  await ada.prompt();
  return { checkout, ada, bo, ledger: join(checkout.state, "ledger/000001.ndjson") };
}

function readRequest(checkout: Checkout, session: string, call: string) {
  const tool = { tool_name: "Read", tool_input: { file_path: checkout.at("README.md") }, tool_use_id: call };
  return { session_id: session, cwd: checkout.path, hook_event_name: "PreToolUse", ...tool };
}

function requestedCalls(events: Event[]): string[] {
  return events.flatMap((event) => (event.type === "tool.requested" ? [event.tool_call_id] : []));
}

async function expectGuardAndRecording(checkout: Checkout, bo: Session): Promise<void> {
  const call = await bo.requestWrite("src/a.ts");
  expect(call.refusal).toContain("src/a.ts");
  await bo.prompt();
  expect(requestedCalls(await checkout.events({ drainedOnly: true })).filter((id) => id === call.id)).toHaveLength(1);
}

test("16 sessions, with hooks killed at random, lose and double nothing that was acknowledged", async () => {
  const checkout = await checkoutOn(machine);
  const acknowledged: string[] = [];
  let kills = 0;

  async function play(seed: number): Promise<void> {
    const random = new Random(seed);
    let lastRunMs = 0;
    for (let step = 0; step < 20; step++) {
      const call = `call-${seed}-${step}`;
      const env = { ...machine.env, HARNERY_EXPERIMENT_DEFER_V3_DRAIN: random.pick(["0", "1"]) };
      const stdin = Buffer.from(JSON.stringify(readRequest(checkout, `session-${seed}`, call)));
      const startedAt = performance.now();
      const hook = Bun.spawn([machine.hook, "claude-code"], { cwd: checkout.path, env, stdin, stdout: "ignore" });
      // Anywhere in the life of a hook, however slow the machine.
      const isDoomed = step > 0 && random.chance(0.5);
      const killer = isDoomed ? setTimeout(() => hook.kill("SIGKILL"), random.fraction() * lastRunMs) : undefined;
      const code = await hook.exited;
      clearTimeout(killer);
      if (code === 0) acknowledged.push(call);
      else kills++;
      if (!isDoomed) lastRunMs = performance.now() - startedAt;
    }
  }
  await Promise.all(Array.from({ length: 16 }, (_, seed) => play(seed)));
  await checkout.must(["agents", "reconcile"]);

  const calls = requestedCalls(await checkout.events({ drainedOnly: true }));
  expect(kills).toBeGreaterThan(0);
  expect(calls).toEqual([...new Set(calls)]);
  expect(acknowledged.filter((call) => !calls.includes(call))).toEqual([]);
  expect(await checkout.json("ledger", "verify")).toMatchObject(CLEAN);
});

describe.each(["SIGCONT", "SIGKILL"] as const)("a holder paused until %s", (signal) => {
  const whilePaused = (checkout, lock, work) => whileLocked(checkout, lock, work, signal);

  test("is not robbed of the lease, and stops no hook", async () => {
    const { checkout, bo, ledger } = await twoSessions();
    await whilePaused(checkout, "lease", async () => {
      const before = readFileSync(ledger, "utf8");
      expect((await bo.requestWrite("src/a.ts")).refusal).toContain("src/a.ts");
      await bo.end();
      expect(readFileSync(ledger, "utf8")).toBe(before);
    });

    await checkout.must(["agents", "reconcile"]);
    const types = (await checkout.events({ drainedOnly: true })).map(({ type }) => type);
    expect(types.filter((type) => /status.shown|session.ended/.test(type))).toEqual(["status.shown", "session.ended"]);
    expect(await checkout.json("ledger", "verify")).toMatchObject(CLEAN);
  });

  test("is not robbed of the claim lock: signals wait in intake, and the guard still refuses", async () => {
    const { checkout, ada, bo } = await twoSessions();
    await whilePaused(checkout, "claim", async () => {
      const [, refused] = await Promise.all([
        checkout.hook(readRequest(checkout, ada.id, "spooled")),
        bo.requestWrite("src/a.ts"),
      ]);
      expect(refused.refusal).toContain("src/a.ts");
      expect(await checkout.json("ledger", "verify")).toMatchObject({ intake_signals: 2 });
    });

    await ada.prompt();
    await bo.prompt();
    expect(requestedCalls(await checkout.events()).filter((call) => call === "spooled")).toHaveLength(1);
    expect(await checkout.json("ledger", "verify")).toMatchObject(CLEAN);
  });
});

describe("damage to the ledger", () => {
  const flipByte = (path: string, offset: number) => {
    const bytes = readFileSync(path);
    bytes.writeUInt8(bytes.readUInt8(offset) ^ 1, offset);
    writeFileSync(path, bytes);
  };

  // Each is given the offset of the last row, and gives the offset that should be reported.
  test.each<[string, string, (ledger: string, lastRow: number) => number]>([
    [
      "a junk line",
      "damaged_row",
      (ledger) => {
        const { size } = statSync(ledger);
        appendFileSync(ledger, "junk\n");
        return size;
      },
    ],
    [
      "a flipped byte",
      "damaged_row",
      (ledger, lastRow) => {
        flipByte(ledger, lastRow + 30);
        return lastRow;
      },
    ],
    [
      "a cut tail",
      "truncated",
      (ledger, lastRow) => {
        truncateSync(ledger, lastRow + 30);
        return lastRow;
      },
    ],
  ])("%s is named until it is repaired, while guarding and recording go on", async (_, kind, damage) => {
    const { checkout, bo, ledger } = await twoSessions();
    const before = await checkout.events();
    const offset = damage(ledger, readFileSync(ledger).lastIndexOf("\n", -2) + 1);
    expect(await checkout.agents("log")).toMatchObject({ code: 0, stderr: expect.stringContaining("000001.ndjson") });
    await expectGuardAndRecording(checkout, bo);

    const finding = { kind, file: ledger, offset, count: 1 };
    expect((await checkout.json("ledger", "verify")).diagnostics).toMatchObject([finding]);
    const named = expect.stringContaining(`${ledger} at byte ${offset}`);
    expect(await checkout.agents("ledger", "verify")).toMatchObject({ code: 1, stdout: named });
    expect(await checkout.agents("ledger", "repair")).toMatchObject({ code: 0, stdout: named });

    expect(await checkout.agents("ledger", "verify")).toMatchObject({ code: 0 });
    expect((await checkout.events()).slice(0, before.length)).toEqual(before);
    expect(readdirSync(join(checkout.state, "set-aside"))).toEqual([expect.stringMatching(/\.repaired\.json$/)]);
  });

  test("a torn tail is no finding", async () => {
    const { checkout, bo, ledger } = await twoSessions();
    appendFileSync(ledger, '{"id":"0hpe');
    await expectGuardAndRecording(checkout, bo);
    const events = readFileSync(ledger, "utf8").trimEnd().split("\n").length;
    expect(await checkout.json("ledger", "verify")).toEqual({ ...CLEAN, events, active_ledger: ledger });
  });
});

test("each cache, and the receipt, can be deleted or corrupted", async () => {
  const { checkout, bo } = await twoSessions();
  const cache = join(checkout.state, "cache");
  const cached = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = [join(checkout.state, "receipt.json"), ...cached.map((entry) => join(entry.parentPath, entry.name))];
  expect(paths.length).toBeGreaterThan(1);

  for (const path of paths) {
    writeFileSync(path, '{"junk":');
    await expectGuardAndRecording(checkout, bo);
    rmSync(path);
    await expectGuardAndRecording(checkout, bo);
  }
  const sessions = await checkout.holders();
  rmSync(cache, { recursive: true });
  await checkout.must(["agents", "ledger", "rebuild"]);
  expect(readdirSync(cache)).toEqual([expect.stringMatching(/^snapshot-/)]);
  expect(await checkout.holders()).toEqual(sessions);
  expect(await checkout.json("ledger", "verify")).toMatchObject(CLEAN);
});

test("a newer format is read, and never written", async () => {
  const { checkout, ada } = await twoSessions();
  writeFileSync(join(checkout.state, "format"), "5\n");
  const before = await checkout.events();

  await ada.read();
  for (const command of [["ledger", "repair"], ["reconcile"], ["set-task", "Upgrade"]]) {
    expect(await ada.agents(...command)).toMatchObject({ code: 1, stderr: expect.stringContaining("format 5") });
  }
  expect(await checkout.events()).toEqual(before);
  expect(await checkout.json("ledger", "verify")).toMatchObject({ ...CLEAN, diagnostics: [{ kind: "newer_format" }] });
});

test("prune drops old history, and keeps what a live session needs", async () => {
  const checkout = await checkoutOn(machine);
  await checkout.must([process.execPath, join(PACKAGE_ROOT, "bench/seed.ts"), checkout.path, "20000"]);
  expect(await checkout.json("ledger", "verify")).toMatchObject({ ...CLEAN, events: 20_000 });
  const [ada] = (await checkout.sessions(1)) as [Session];
  await ada.write("src/a.ts");

  expect((await checkout.agents("ledger", "prune", "--older-than", "soon")).code).toBe(2);
  expect((await checkout.agents("ledger", "prune")).stdout).toBe("No sealed segment is old enough to drop.\n");
  expect((await checkout.agents("ledger", "prune", "--older-than", "0")).stdout).toBe("Dropped 1 sealed segment.\n");
  await checkout.must(["agents", "ledger", "rebuild"]);
  expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
  expect((await checkout.json("ledger", "verify")).diagnostics).toEqual([]);
});

const strace = Bun.which("strace");

test.skipIf(!strace)("a tool hook flushes once, and a boundary or a reconcile twice", async () => {
  const { checkout, ada } = await twoSessions();
  const trace = join(machine.root, "flushes");
  async function flushes(command: string[], payload?: object): Promise<number> {
    const traced = [strace ?? "", "-f", "-o", trace, "-e", "trace=fsync,fdatasync", ...command];
    await checkout.must(traced, { stdin: JSON.stringify(payload) });
    return readFileSync(trace, "utf8").match(/sync\(/g)?.length ?? 0;
  }

  const hook = [machine.hook, "claude-code"];
  const request = readRequest(checkout, ada.id, "first");
  expect(await flushes(hook, request)).toBe(1);
  expect(await flushes(hook, { ...request, hook_event_name: "PostToolUse" })).toBe(1);
  expect(await flushes(hook, { ...request, hook_event_name: "UserPromptSubmit", prompt: "Go on." })).toBe(2);
  await ada.read();
  expect(await flushes(["agents", "reconcile"])).toBe(2);
});
