import { expect, test } from "bun:test";
import { applyDelta, deltaBetween } from "../src/delta.ts";
import { NEVER } from "./simulation/checks.ts";
import { Fixture, stepsOf } from "./support/fixture.ts";
import { emitCall } from "./support/holders.ts";
import { Random } from "./support/random.ts";

const LINES = Array.from({ length: 2000 }, (_, at) => `const value${at} = ${Bun.hash(`${at}`)};\n`);

/** Stores the bodies in one publish, and gives their ids. */
function add(store: ReturnType<Fixture["open"]>, bodies: string[], like?: string): string[] {
  return store.publish(
    (draft) => {
      emitCall(draft, { tag: "a call" });
      return bodies.map((text, at) => draft.steps.add({ head: { at }, body: () => Buffer.from(text), like }));
    },
    { deadline: NEVER },
  );
}

function read(fixture: Fixture, ids: string[]): (string | undefined)[] {
  return fixture.open().dryRun(({ steps }) => ids.map((id) => steps.body(id)?.toString()));
}

test("a delta gives its target, whatever was added, removed, moved or repeated", () => {
  const random = new Random(7);
  const pieces = ["", "\n", "}\n", "no line end", "\0\xff\n", ...LINES.slice(0, 6)];
  const some = () =>
    Buffer.from(Array.from({ length: random.pick([0, 1, 5, 30]) }, () => random.pick(pieces)).join(""), "latin1");
  for (let count = 0; count < 2000; count++) {
    const [source, target] = [some(), some()];
    expect(applyDelta(source, deltaBetween(source, target))).toEqual(target);
  }
});

test("any number of steps take one flush, before that of their events", () => {
  const fixture = new Fixture();
  add(fixture.open(), ["first"]);
  let ids: string[] = [];
  const flushed = stepsOf(fixture, "flush", (store) => (ids = add(store, LINES)));
  expect(flushed).toEqual([...fixture.paths("steps"), fixture.wal]);
  expect(read(fixture, ids)).toEqual(LINES);
});

test("edits all over a file are stored as their differences", () => {
  const fixture = new Fixture();
  const lines = [...LINES];
  const ids = add(fixture.open(), [lines.join("")]);
  const texts = [lines.join("")];
  const size = () => fixture.read(`${fixture.paths("steps")[0]}`).length;
  const whole = size();
  for (let edit = 0; edit < 10; edit++) {
    lines[(edit * 733) % lines.length] = `edit ${edit}\n`;
    texts.push(lines.join(""));
    ids.push(...add(fixture.open(), texts.slice(-1), ids.at(-1)));
  }
  expect(read(fixture, ids)).toEqual(texts);
  expect(size() - whole).toBeLessThan(whole / 10);
});

test("damage to any byte costs one step at most, and never gives a wrong one", () => {
  const fixture = new Fixture();
  const texts = ["one\n", "two\n", "three\n"];
  const ids = add(fixture.open(), texts);
  const [segment = ""] = fixture.paths("steps");
  const whole = Buffer.from(fixture.read(segment));
  for (let at = 0; at < whole.length; at++) {
    const damaged = Buffer.from(whole);
    damaged[at] = (whole[at] ?? 0) ^ 0x41;
    const found = read(fixture.write(segment, damaged), ids);
    expect(found.filter((text, index) => text !== texts[index]).length).toBeLessThanOrEqual(1);
    expect(found.map((text, index) => text ?? texts[index])).toEqual(texts);
  }
});

test("a step that is written where a lost one was is not taken for it", () => {
  const fixture = new Fixture();
  const lost = add(fixture.open(), ["lost"]);
  fixture.disk.truncate(fixture.paths("steps")[0] ?? "", 0);
  expect(read(fixture, [...lost, ...add(fixture.open(), ["next"])])).toEqual([undefined, "next"]);
});
