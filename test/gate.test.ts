import { expect, test } from "bun:test";
import { medianInterval, quantile } from "../bench/support/statistics.ts";
import { judgeGate } from "../bench/support/verdict.ts";

const evidence = {
  inventory: { "tool.requested": 12, "tool.completed": 12, "turn.completed": 1, "session.started": 1 },
  matched: 12,
  diagnostics: 0,
  readyRows: 0,
};
const run = (ms, changes = {}) => ({ hookMs: Array(28).fill(ms), wallMs: 28 * ms, evidence, ...changes });
const pairs = (treatment, count = 20) =>
  Array.from({ length: count }, (_, n) => ({ baseline: run(20), treatment: treatment(n) }));

test("a treatment that is a quarter faster passes, with these figures", () => {
  expect(judgeGate(pairs(() => run(15)))).toEqual({
    passed: true,
    failures: [],
    pairs: 20,
    median_reduction: 25,
    median_reduction_interval: [25, 25],
    faster_pairs: 20,
    p90_reduction: 25,
    wall_reduction: 25,
    baseline_median_ms: 20,
    treatment_median_ms: 15,
    baseline_total_ms: 560,
    treatment_total_ms: 420,
    events_per_run: 26,
  });
});

test("fifteen faster pairs of twenty are enough", () => {
  expect(judgeGate(pairs((n) => run(n < 15 ? 18 : 20))).passed).toBe(true);
});

test.each([
  ["20 pairs", pairs(() => run(15), 18)],
  ["median reduction", pairs(() => run(19.2))],
  ["75% of pairs", pairs((n) => run(n < 14 ? 18 : 20))],
  ["p90", pairs(() => run(15, { hookMs: [...Array(24).fill(15), 22, 22, 22, 22] }))],
  ["wall time", pairs(() => run(15, { wallMs: 28 * 21.2 }))],
  ["evidence", pairs((n) => run(15, n === 7 ? { evidence: { ...evidence, readyRows: 1 } } : {}))],
  ["evidence", pairs(() => run(15, { evidence: { ...evidence, inventory: { ...evidence.inventory, extra: 1 } } }))],
])("it fails on %s alone", (requirement, samples) => {
  expect(judgeGate(samples)).toMatchObject({ passed: false, failures: [expect.stringContaining(requirement)] });
});

test("evidence that is identical but incomplete fails", () => {
  const short = { evidence: { ...evidence, matched: 11 } };
  const samples = pairs(() => run(15, short)).map((pair) => ({ ...pair, baseline: run(20, short) }));
  expect(judgeGate(samples).failures).toEqual([expect.stringContaining("evidence")]);
});

test("the baseline against itself, with noise, does not pass", () => {
  const { failures } = judgeGate(pairs((n) => run(n % 2 ? 19.5 : 20.5)));
  expect(failures).toEqual([expect.stringContaining("median reduction"), expect.stringContaining("75% of pairs")]);
});

test("quantiles interpolate, and the interval for twenty samples runs from the 6th to the 15th", () => {
  expect([quantile([4, 1, 3, 2], 0.5), quantile([0, 10], 0.9), quantile([7], 0.99)]).toEqual([2.5, 9, 7]);
  expect(medianInterval(Array.from({ length: 20 }, (_, n) => 20 - n))).toEqual([6, 15]);
});
