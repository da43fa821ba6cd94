import { describe, expect, test } from "bun:test";
import type { Diagnostic } from "../src/index.ts";
import { encodeRow } from "../src/rows.ts";
import { NEVER, STATE } from "./simulation/checks.ts";
import { ALWAYS_SEAL, Fixture } from "./support/fixture.ts";
import { emitCall, foldOf, TIME } from "./support/holders.ts";

/** The ledger alone has these rows: the WAL has moved on. */
const drainedAndRotated = (...tags: string[]) => new Fixture().publish(...tags).drain({ walBytes: 1 });

function row(id: string, fields: object = {}): string {
  return encodeRow(
    JSON.stringify({ id, type: "status.shown", time: TIME, instance_id: "bo", caused_by: [], ...fields }),
  );
}

function expectViewToEqualReplay(fixture: Fixture): void {
  expect(fixture.open().read()).toEqual(foldOf(fixture.open().events({ pending: true })));
}

function expectRepairToKeep(fixture: Fixture, tags: string[]): void {
  fixture.open().repair();
  expect([fixture.tags(), fixture.findings()]).toEqual([tags, []]);
  expectViewToEqualReplay(fixture);
}

describe("the active ledger", () => {
  test("cut at any byte, it keeps its whole rows and is reported until repaired", () => {
    const original = drainedAndRotated("a", "b");
    const bytes = original.read(original.ledger);
    const firstEnd = bytes.indexOf("\n");
    for (let length = 0; length < bytes.length; length++) {
      const fixture = original.copy().write(original.ledger, bytes.subarray(0, length));
      const survivors = ["a", "b"].slice(0, Number(length >= firstEnd) + Number(length >= bytes.length - 1));
      expect(fixture.findings()).toEqual(["truncated"]);
      expect(fixture.publish("c").drain().tags()).toEqual([...survivors, "c"]);
      expect(fixture.findings()).toEqual(["truncated"]);
      expectRepairToKeep(fixture, [...survivors, "c"]);
    }
  });

  test("cut at any byte, it gets back the rows that the WAL still has", () => {
    const original = new Fixture().publish("a", { tag: "b", path: "x" }).drain();
    const bytes = original.read(original.ledger);
    for (let length = 0; length < bytes.length; length++) {
      const fixture = original.copy().write(original.ledger, bytes.subarray(0, length));
      expect(fixture.drain().read(fixture.ledger)).toEqual(bytes);
    }
  });

  test("a flipped byte costs at most its own row, and is named by file and offset", () => {
    const original = drainedAndRotated("a", "b", "c");
    const rowBytes = original.read(original.ledger).length / 3;
    for (let offset = rowBytes; offset < 2 * rowBytes; offset++) {
      const fixture = original.copy().flip(original.ledger, offset).publish("d").drain();
      const isNewline = offset === 2 * rowBytes - 1;
      expect(fixture.open().verify().diagnostics).toMatchObject([
        { kind: "damaged_row", file: fixture.ledger, offset: isNewline ? offset : rowBytes, count: 1 },
      ]);
      expectRepairToKeep(fixture, isNewline ? ["a", "b", "c", "d"] : ["a", "c", "d"]);
    }
  });

  test("repair puts a damaged row back in its place from the WAL", () => {
    const fixture = new Fixture().publish({ tag: "a", path: "x" }, "b").drain();
    const bytes = fixture.read(fixture.ledger);
    expect(fixture.flip(fixture.ledger, 20).findings()).toEqual(["damaged_row", "missing_cause"]);
    expectRepairToKeep(fixture, ["a", "b"]);
    expect(fixture.read(fixture.ledger)).toEqual(bytes);
  });

  test("a torn tail is no finding, and nothing is appended onto it", () => {
    const fixture = drainedAndRotated("a");
    fixture.disk.append(fixture.ledger, Buffer.from('{"id":"torn '));
    expect(fixture.findings()).toEqual([]);
    expect([fixture.publish("b").drain().tags(), fixture.findings()]).toEqual([["a", "b"], []]);
  });

  test("junk lines are warned of, counted as one finding, and kept as evidence", () => {
    const fixture = new Fixture().publish("a", "b").drain();
    const [a = "", b] = fixture.lines(fixture.ledger);
    fixture.writeLines(fixture.ledger, [a, "junk", '{"id":"no checksum"}', b, "more junk"]);
    for (const tag of ["c", "d"]) fixture.publish(tag).drain();

    const warnings: Diagnostic[] = [];
    expect([...fixture.open().events({ onDamage: (warning) => warnings.push(warning) })]).toHaveLength(4);
    expect(warnings).toHaveLength(3);
    expect(fixture.open().verify().diagnostics).toMatchObject([
      { kind: "damaged_row", offset: a.length + 1, count: 3 },
    ]);
    expectRepairToKeep(fixture, ["a", "b", "c", "d"]);
    expect(fixture.evidence()).toBe('junk\n{"id":"no checksum"}\nmore junk');
  });

  test.each([
    ["duplicate_event", [row("1"), row("1")], 1],
    ["missing_cause", [row("2", { caused_by: ["1"] })], 1],
    ["cause_after_effect", [row("2", { caused_by: ["1"] }), row("1")], 2],
    ["cause_after_effect", [row("1", { caused_by: ["2"] }), row("2", { caused_by: ["1"] })], 1],
    ["cause_after_effect", [row("1", { caused_by: ["1"] })], 0],
    ["invalid_event", [row("1", { type: "task.set", task: 7 })], 0],
  ])("%s is found and repaired (%#)", (kind, rows, kept) => {
    const fixture = new Fixture();
    expect(fixture.writeLines(fixture.ledger, rows).findings()).toEqual([kind]);
    expectRepairToKeep(fixture, []);
    expect(fixture.open().verify().events).toBe(kept);
  });

  test("rows that were reversed and doubled are read in order, with a warning, and are not drained again", () => {
    const fixture = new Fixture().publish("a", "b", "c").drain();
    const lines = fixture.read(fixture.ledger).toString().trimEnd().split("\n");
    fixture.writeLines(fixture.ledger, [...lines.toReversed(), ...lines.slice(0, 1)]);
    const warnings: string[] = [];
    expect([...fixture.open().events({ onDamage: ({ kind }) => warnings.push(kind) })]).toHaveLength(3);
    expect(warnings).toContain("duplicate_event");
    expect(fixture.publish("d").drain().read(fixture.ledger).toString().trimEnd().split("\n")).toHaveLength(5);
    expectRepairToKeep(fixture, ["a", "b", "c", "d"]);
  });

  test("unknown types and fields are kept, and are no finding", () => {
    const fixture = new Fixture();
    const rows = [row("1", { type: "weather.changed", to: "rain" }), row("2", { mood: "fine" })];
    fixture.writeLines(fixture.ledger, rows).publish("a").drain(ALWAYS_SEAL);
    expectRepairToKeep(fixture, ["a"]);
    expect([...fixture.open().events()]).toMatchObject([{ to: "rain" }, { mood: "fine" }, {}]);
  });
});

describe("the WAL", () => {
  test("cut at any byte of a batch, it loses all of that batch and nothing else", () => {
    const original = new Fixture().publish("a");
    const start = original.read(original.wal).length;
    const bytes = original.publish({ tag: "b", path: "x" }).read(original.wal);
    for (let length = start; length < bytes.length; length++) {
      const fixture = original.copy().write(original.wal, bytes.subarray(0, length));
      expect(fixture.open().read().events).toBe(1);
      expect([fixture.publish("c").drain().tags(), fixture.findings()]).toEqual([["a", "c"], []]);
    }
  });

  test.each([0, 1e6])("a damaged row holds back only what depends on it (snapshot every %d bytes)", (snapshotBytes) => {
    const fixture = new Fixture({ snapshotBytes }).publish("a", { tag: "b", path: "x" }, { tag: "c", path: "x" });
    fixture.publish({ tag: "d", path: "y" });
    const offset = fixture.read(fixture.wal).indexOf("claim.taken");
    fixture.flip(fixture.wal, offset).drain();

    expect(fixture.tags()).toEqual(["a", "b", "c", "d"]);
    expect(Object.keys(fixture.open().read().files)).toEqual(["y"]);
    expect(fixture.evidence()).toMatch(/blaim\.taken.*\n.*claim\.released/);
    fixture.publish({ tag: "e", path: "x" }).drain();
    expect(fixture.open().verify().diagnostics).toMatchObject([
      { kind: "damaged_row", file: fixture.wal, offset: fixture.read(fixture.wal).lastIndexOf("\n", offset) + 1 },
      { kind: "missing_cause", file: fixture.wal, count: 1 },
    ]);
    expectRepairToKeep(fixture, ["a", "b", "c", "d", "e"]);
    expect(fixture.open().read().files.x?.holder).toBe("ada");
  });

  test("whichever byte is flipped, recording goes on and the view equals a replay", () => {
    const original = new Fixture().publish("a").drain().publish({ tag: "b", path: "x" }, "c");
    for (const offset of original.read(original.wal).keys()) {
      const fixture = original.copy().flip(original.wal, offset).publish("d").drain();
      expect(fixture.tags().join("")).toMatch(/^a(bc|b|c)d$/);
      expectViewToEqualReplay(fixture);
    }
  });

  test("a row whose last newline was damaged still lands", () => {
    const fixture = new Fixture().publish("a", { tag: "b", path: "x" });
    fixture.flip(fixture.wal, fixture.read(fixture.wal).length - 1).publish("c");
    expect([fixture.drain().tags(), fixture.findings()]).toEqual([["a", "b", "c"], ["damaged_row"]]);
  });

  test("emptied and filled again past its receipt, it has no row skipped", () => {
    const fixture = new Fixture().publish("a", "b").drain();
    fixture.write(fixture.wal, "").publish("c", "d", "e").drain();
    expect(fixture.tags()).toEqual(["a", "b", "c", "d", "e"]);
    expectViewToEqualReplay(fixture);
  });
});

describe("a sealed segment", () => {
  test("a damaged frame costs only its own rows", () => {
    const fixture = new Fixture(ALWAYS_SEAL);
    const tags = Array.from({ length: 3000 }, (_, index) => `${index}`);
    fixture.open().publish((draft) => tags.map((tag) => emitCall(draft, { tag })), { deadline: NEVER });
    const [sealed = ""] = fixture.drain().paths("ledger");
    fixture.flip(sealed, 0).publish("last").drain();

    const survivors = fixture.tags();
    expect(survivors).toEqual([...tags, "last"].slice(-survivors.length));
    expect(survivors.length).toBeGreaterThan(2000);
    expect(fixture.open().verify().diagnostics).toMatchObject([{ kind: "damaged_segment", file: sealed, offset: 0 }]);
    expectRepairToKeep(fixture, survivors);
  });

  test.each<[string, (fixture: Fixture, path: string) => void]>([
    ["damaged_segment", (fixture, path) => fixture.write(path, "junk")],
    ["damaged_segment", (fixture, path) => fixture.write(path, "")],
    ["missing_segment", (fixture, path) => fixture.disk.remove(path)],
  ])("%s stops no recording (%#)", (kind, damage) => {
    const fixture = new Fixture(ALWAYS_SEAL).publish({ tag: "a", path: "x" }).drain();
    damage(fixture, fixture.paths("ledger")[0] ?? "");
    expect(fixture.publish({ tag: "b", path: "x" }).drain().findings()).toEqual([kind, "missing_cause"]);
    expectRepairToKeep(fixture, ["b"]);
  });
});

describe.each(["format", "receipt.json", "cache", "intake", "ready", "claim.lock", "lease.lock"])("%s", (name) => {
  const path = `${STATE}/${name}`;
  const started = () => new Fixture().publish("a").drain(ALWAYS_SEAL).publish({ tag: "b", path: "x" }).drain();

  function expectNoHarm(fixture: Fixture): void {
    expect(fixture.open().read().files.x?.holder).toBe("ada");
    expect([fixture.publish("c").drain().tags(), fixture.findings()]).toEqual([["a", "b", "c"], []]);
    expectViewToEqualReplay(fixture);
  }

  test("can be deleted once all is drained", () => {
    const fixture = started();
    fixture.disk.remove(path);
    expectNoHarm(fixture);
  });

  if (name === "ready" || name === "intake") return;
  test("can be corrupted", () => {
    const fixture = started();
    for (const file of name === "cache" ? fixture.paths(name) : [path]) fixture.write(file, '{"version":1}\n');
    expectNoHarm(fixture);
  });
});

test.each(["ledger", "ledger/000001.ndjson"])("a missing %s is reported, and filled again from the WAL", (name) => {
  const fixture = new Fixture().publish("a").drain();
  fixture.disk.remove(`${STATE}/${name}`);
  expect([fixture.publish("b").drain().tags(), fixture.findings()]).toEqual([["a", "b"], ["truncated"]]);
  expectRepairToKeep(fixture, ["a", "b"]);
});
