import { expect, setSystemTime, test } from "bun:test";
import type { Draft } from "../src/index.ts";
import { NEVER, recordIntake, STATE } from "./simulation/checks.ts";
import { ALWAYS_SEAL, Fixture } from "./support/fixture.ts";
import { type Call, emitCall, type Holders } from "./support/holders.ts";

const deadline = NEVER;
const record = (payload: unknown) => (draft: Draft<Holders>) => emitCall(draft, payload as Call);

test("a signal that cannot have the lock waits in intake for the next writer", () => {
  const fixture = new Fixture();
  const lock = fixture.disk.lock(`${STATE}/claim.lock`, 0);
  const call = { tag: "a", path: "x" };
  expect(() => fixture.open().publish(record(call), { deadline, intake: () => call })).toThrow(
    expect.objectContaining({ code: "LOCK_TIMEOUT" }),
  );
  expect(fixture.open().verify().intake_signals).toBe(1);

  lock?.release();
  const [entry] = fixture.paths("intake");
  expect(fixture.open().spool().record(record, { deadline })).toBe(1);
  const marks = [...fixture.drain().open().events()].map(({ intake }) => intake && `${STATE}/intake/${intake}.json`);
  expect(marks).toEqual([undefined, entry]);
  expect(fixture.paths("intake")).toEqual([]);
});

test("nobody records the entry of an owner who is still waiting", () => {
  const fixture = new Fixture();
  const lock = fixture.disk.lock(`${STATE}/claim.lock`, 0);
  const meanwhile: number[] = [];
  const store = fixture.open(({ kind }) => {
    if (kind !== "wait") return;
    lock?.release();
    meanwhile.push(fixture.paths("intake").length, fixture.open().spool().record(record, { deadline }));
  });
  store.publish(record({ tag: "a" }), { deadline, intake: () => ({ tag: "a" }) });
  expect([meanwhile, fixture.drain().tags(), fixture.paths("intake")]).toEqual([[1, 0], ["a"], []]);
});

test.each([
  ["the WAL", undefined],
  ["the ledger", { walBytes: 1 }],
  ["a sealed segment", ALWAYS_SEAL],
])("an entry that comes back is not recorded again when its events are in %s", (_, drainOptions) => {
  const fixture = new Fixture();
  fixture.open().spool().leave({ tag: "a" });
  const [entry = ""] = fixture.paths("intake");
  const content = fixture.read(entry);
  recordIntake(fixture.open());
  if (drainOptions) fixture.drain(drainOptions);

  expect(fixture.write(entry, content).open().spool().record(record, { deadline })).toBe(0);
  expect([fixture.drain().tags(), fixture.paths("intake")]).toEqual([["a"], []]);
});

test("entries of another directory are recorded oldest first, and those of others are left", () => {
  const fixture = new Fixture();
  const spool = fixture.open().spool("/requests");
  for (const tag of ["a", "not mine", "b", "c"]) spool.leave({ tag });
  const ifMine = (payload: unknown) => ((payload as Call).tag === "not mine" ? undefined : record(payload));
  expect(spool.record(ifMine, { deadline })).toBe(3);
  expect(fixture.drain().tags()).toEqual(["a", "b", "c"]);
  expect(fixture.disk.list("/requests")).toHaveLength(1);
});

test("a bad entry is set aside and reported, and holds up no other", () => {
  const fixture = new Fixture().write(`${STATE}/intake/0.json`, "not JSON\n");
  const spool = fixture.open().spool();
  for (const payload of [null, { tag: "a" }]) spool.leave(payload);
  expect(spool.record((payload) => record({ tag: (payload as Call).tag }), { deadline })).toBe(1);
  expect([fixture.findings(), fixture.paths("intake")]).toEqual([["bad_intake", "bad_intake"], []]);
  expect(fixture.evidence()).toContain("not JSON");
});

test("an entry whose owner died while writing it is never recorded, and goes after a minute", () => {
  const fixture = new Fixture();
  fixture.open().spool().leave({ tag: "a" });
  const [entry = ""] = fixture.paths("intake");
  recordIntake(fixture.write(entry, '{"tag":"a"').open());
  expect(fixture.paths("intake")).toEqual([entry]);

  setSystemTime(Date.now() + 120_000);
  recordIntake(fixture.open());
  setSystemTime();
  expect([fixture.paths("intake"), fixture.drain().tags(), fixture.findings()]).toEqual([[], [], []]);
});
