import { afterAll, expect, test } from "bun:test";
import { Grammar, STATES } from "./grammar.ts";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

// For a longer or another run: GUARD_SEED=1000 GUARD_RUNS=5000 bun test differential
const FIRST_SEED = Number(process.env.GUARD_SEED ?? 1);
const RUNS = Number(process.env.GUARD_RUNS ?? 250);
const SEEDS_PER_TEST = 50;
const HANG_MS = 120_000;

/** What is wrong with the analysis of the command that a seed makes, if anything. */
function fault(seed: number): string | undefined {
  const grammar = new Grammar(seed);
  const [state, command] = [grammar.pick(STATES), grammar.command()];
  using scratch = new Scratch(state);
  const found = scratch.reachesTheirs(scratch.analyse(command));
  const { harmed, output } = scratch.runAndCheck(command);
  if (found === harmed) return undefined;
  return `GUARD_SEED=${seed} after \`${state}\`: ${command}\n  ${found ? "no harm was done" : "missed harm"}: ${output}`;
}

for (let first = FIRST_SEED; first < FIRST_SEED + RUNS; first += SEEDS_PER_TEST) {
  const length = Math.min(SEEDS_PER_TEST, FIRST_SEED + RUNS - first);
  test(
    `the analysis equals the harm done, for ${length} seeds from ${first}`,
    () => {
      expect(Array.from({ length }, (_, at) => fault(first + at) ?? []).flat()).toEqual([]);
    },
    HANG_MS,
  );
}
