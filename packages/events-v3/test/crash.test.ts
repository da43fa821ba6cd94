import { expect, test } from "bun:test";
import { NEVER, STATE } from "./simulation/checks.ts";
import { flushSites, isCalledFrom } from "./simulation/flush-sites.ts";
import { Machine } from "./simulation/process.ts";
import { simulate } from "./simulation/simulation.ts";
import { ALWAYS_SEAL, Fixture } from "./support/fixture.ts";
import { Random } from "./support/random.ts";

test.each([1, 2, 3, 4, 5, 6, 7, 8])("nothing is lost or doubled by a crash at any step (seed %d)", (seed) => {
  const { kills, powerCuts } = simulate(seed);
  expect(Math.min(kills, powerCuts)).toBeGreaterThan(50);
});

test.each(flushSites())("the simulation notices when the flush at %s is left out", (site) => {
  expect(() => {
    for (let seed = 1; seed <= 500; seed++) simulate(seed, { skipFlush: () => isCalledFrom(site) });
  }).toThrow(/^Seed \d+: /);
});

/** What a kill, and a few power cuts, would leave before each step that `work` takes. */
function crashesDuring(fixture: Fixture, work: (store: ReturnType<Fixture["open"]>) => unknown): Fixture[] {
  const random = new Random(1);
  const { root } = fixture.machine;
  const crashes: Fixture[] = [];
  const crash = () => {
    for (const image of [root.copy(), root.afterPowerCut(random), root.afterPowerCut(random)]) {
      crashes.push(new Fixture({}, new Machine(image)));
    }
  };
  work(fixture.open(({ kind }) => kind !== "read" && crash()));
  crash();
  return crashes;
}

test("a repair that crashes at any step loses no row and no evidence, and can be run again", () => {
  const fixture = new Fixture().publish("a", "b").drain();
  fixture.writeLines(fixture.ledger, fixture.lines(fixture.ledger).toSpliced(1, 0, "sealed junk"));
  fixture.publish("c").drain(ALWAYS_SEAL).publish("d", "e").drain();
  fixture.writeLines(fixture.ledger, fixture.lines(fixture.ledger).toSpliced(1, 0, "active junk"));

  for (const crashed of crashesDuring(fixture, (store) => store.repair())) {
    crashed.publish("f").open().repair();
    expect(crashed.tags()).toEqual(["a", "b", "c", "d", "e", "f"]);
    expect(crashed.findings()).toEqual([]);
    for (const path of crashed.paths("set-aside")) if (path.endsWith(".tmp")) crashed.disk.remove(path);
    expect(crashed.evidence()).toContain("sealed junk");
    expect(crashed.evidence()).toContain("active junk");
  }
});

test("a prune that crashes at any step drops all of its segments or none", () => {
  const fixture = new Fixture(ALWAYS_SEAL);
  for (const tag of ["a", "b"]) fixture.publish({ tag, path: "x" }).drain();
  fixture.publish({ tag: "c", path: "x" });
  fixture.disk.remove(`${STATE}/receipt.json`);

  const outcomes = crashesDuring(fixture, (store) => store.prune(NEVER)).map((crashed) => {
    expect(crashed.drain().findings()).toEqual([]);
    return crashed.tags().join("");
  });
  expect(new Set(outcomes)).toEqual(new Set(["abc", "c"]));
});
