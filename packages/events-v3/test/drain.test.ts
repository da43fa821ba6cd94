import { expect, test } from "bun:test";
import type { Store } from "../src/index.ts";
import { NEVER, STATE } from "./simulation/checks.ts";
import { ALWAYS_SEAL, Fixture, stepsOf } from "./support/fixture.ts";
import { emitCall, foldOf, type Holders, tagsOf } from "./support/holders.ts";

const deadline = NEVER;
const day = (number: number) => `2026-01-0${number}T00:00:00.000Z`;

/** Three sealed segments of a day each, a fourth day in the active one, and a fifth in the WAL. */
function history(): Fixture {
  const fixture = new Fixture();
  const call = (number: number) => ({ tag: `${number}`, path: "x", time: day(number) });
  for (const number of [1, 2, 3]) fixture.publish(call(number)).drain(ALWAYS_SEAL);
  return fixture.publish(call(4)).drain().publish(call(5));
}

test("a boundary takes four flushes in a new store, and two from then on", () => {
  const fixture = new Fixture();
  const boundary = (store: Store<Holders>) => {
    store.publish((draft) => emitCall(draft, { tag: "a" }), { deadline });
    store.drain(deadline);
  };
  expect(stepsOf(fixture, "flush", boundary)).toHaveLength(4);
  expect(stepsOf(fixture, "flush", boundary)).toEqual([fixture.wal, fixture.ledger]);
});

test.each([
  [2, "alone", {}, 2],
  [2000, "alone", {}, 2],
  [2000, "with a rotation", { walBytes: 1 }, 2],
  [2000, "with a rotation and a seal", ALWAYS_SEAL, 4],
])("draining %d rows %s", (rows, _, options, flushes) => {
  const fixture = new Fixture(options).publish("first").drain({});
  fixture.open().publish(
    (draft) => {
      for (let index = 0; index < rows; index++) emitCall(draft, { tag: `${index}` });
    },
    { deadline },
  );
  expect(stepsOf(fixture, "flush", (store) => store.drain(deadline))).toHaveLength(flushes);
  expect(fixture.tags()).toHaveLength(rows + 1);
});

test("a held lease stops a drain, and no publish", () => {
  const fixture = new Fixture();
  fixture.disk.lock(`${STATE}/lease.lock`, 0);
  expect(() => fixture.publish("a").drain()).toThrow(expect.objectContaining({ code: "LOCK_TIMEOUT" }));
  expect(fixture.open().verify()).toMatchObject({ events: 0, ready_rows: 1 });
});

test("a held claim lock puts off a rotation, and no drain", () => {
  const fixture = new Fixture(ALWAYS_SEAL).publish("a");
  const { wal } = fixture;
  fixture.disk.lock(`${STATE}/claim.lock`, 0);
  expect([fixture.drain().tags(), fixture.wal]).toEqual([["a"], wal]);
});

test("rows whose flush failed are taken out of the ledger, and written again", () => {
  const fixture = new Fixture().publish("a");
  const store = fixture.open(({ kind, path }) => {
    if (kind === "flush" && path === fixture.ledger) throw new Error("EIO");
  });
  expect(() => store.drain(deadline)).toThrow("EIO");
  expect([fixture.tags(), fixture.drain().tags()]).toEqual([[], ["a"]]);
});

test("rotation and sealing leave the state as it was, and few files behind", () => {
  const fixture = history();
  expect(fixture.open().read()).toEqual(foldOf(fixture.open().events({ pending: true })));
  expect(stepsOf(fixture, "read", (store) => store.read()).filter((path) => path.includes("ledger"))).toEqual([]);
  expect(["ready", "cache", "ledger"].map((name) => fixture.paths(name).length)).toEqual([2, 2, 4]);
});

test("`after` and `since` give the rest, and open no earlier segment", () => {
  const fixture = history();
  const after = [...fixture.open().events()][3]?.id;
  for (const options of [{ after }, { since: Date.parse(day(3)) }]) {
    expect(tagsOf(fixture.open().events(options))).toEqual(["3", "4"]);
    const opened = stepsOf(fixture, "read", (store) => [...store.events(options)]);
    expect(opened).not.toContain(fixture.paths("ledger")[0] as string);
  }
});

test.each<[string, (store: Store<Holders>) => unknown]>([
  ["events", (store) => tagsOf(store.events({ pending: true }))],
  ["read", (store) => store.read()],
  ["verify", (store) => store.verify().diagnostics],
])("%s gives the same answer with a drain, rotation and seal before any of its steps", (_, read) => {
  const original = history();
  const expected = read(original.open());
  for (const options of [{}, { walBytes: 1 }, ALWAYS_SEAL]) {
    for (const at of stepsOf(original, "read", read).keys()) {
      const fixture = original.copy();
      let step = 0;
      expect(read(fixture.open(() => step++ === at && fixture.drain(options)))).toEqual(expected);
    }
  }
});

test("prune drops whole segments that end before the time, and their causes are no finding", () => {
  const fixture = history();
  expect(fixture.open().prune(Date.parse(day(1)))).toEqual({ segments: 0 });
  expect(fixture.open().prune(Date.parse(day(3)))).toEqual({ segments: 2 });
  expect([fixture.tags(), fixture.findings()]).toEqual([["3", "4"], []]);

  expect(fixture.open().prune(NEVER)).toEqual({ segments: 1 });
  expect([fixture.drain(ALWAYS_SEAL).tags(), fixture.findings()]).toEqual([["4", "5"], []]);
});
