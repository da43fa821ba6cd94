import { median, medianInterval, quantile } from "./statistics.ts";

export const LEAST_PAIRS = 20;
export const CALLS = 12;

/** What a run left in the ledger. */
export interface Evidence {
  /** Event type to its count. */
  inventory: Record<string, number>;
  /** Terminals that have the id of the request that caused them. */
  matched: number;
  diagnostics: number;
  readyRows: number;
}

export interface Run {
  hookMs: number[];
  wallMs: number;
  evidence: Evidence;
}

export interface Pair {
  baseline: Run;
  treatment: Run;
}

/** Reductions are in percent of the baseline, so a regression is negative. */
export interface Verdict {
  passed: boolean;
  failures: string[];
  pairs: number;
  median_reduction: number;
  median_reduction_interval: [number, number];
  faster_pairs: number;
  p90_reduction: number;
  wall_reduction: number;
  baseline_median_ms: number;
  treatment_median_ms: number;
  /** The mean of a run's total. */
  baseline_total_ms: number;
  treatment_total_ms: number;
  events_per_run: number;
}

export function judgeGate(pairs: readonly Pair[]): Verdict {
  const reduction = (of: (side: keyof Pair) => number): number => 100 * (1 - of("treatment") / of("baseline"));
  const pooled = (side: keyof Pair): number[] => pairs.flatMap((pair) => pair[side].hookMs);
  const total = (side: keyof Pair): number => pairs.reduce((sum, pair) => sum + pair[side].wallMs, 0) / pairs.length;
  const paired = pairs.map((pair) => reduction((side) => median(pair[side].hookMs)));
  const evidence = pairs.flatMap(({ baseline, treatment }) => [baseline.evidence, treatment.evidence]);

  const figures = {
    pairs: pairs.length,
    median_reduction: median(paired),
    median_reduction_interval: medianInterval(paired),
    faster_pairs: paired.filter((percent) => percent > 0).length,
    p90_reduction: reduction((side) => quantile(pooled(side), 0.9)),
    wall_reduction: reduction(total),
    baseline_median_ms: median(pooled("baseline")),
    treatment_median_ms: median(pooled("treatment")),
    baseline_total_ms: total("baseline"),
    treatment_total_ms: total("treatment"),
    events_per_run: Object.values(evidence[0]?.inventory ?? {}).reduce((sum, count) => sum + count, 0),
  };
  const requirements = {
    [`at least ${LEAST_PAIRS} pairs`]: figures.pairs >= LEAST_PAIRS,
    "a paired median reduction of at least 5%": figures.median_reduction >= 5,
    "a faster treatment in at least 75% of pairs": figures.faster_pairs >= 0.75 * figures.pairs,
    "no more than 5% regression in p90": figures.p90_reduction >= -5,
    "no more than 5% regression in fixture wall time": figures.wall_reduction >= -5,
    "complete and identical evidence in every run": evidence.every(
      (one) => isComplete(one) && Bun.deepEquals(one, evidence[0]),
    ),
  };
  const failures = Object.entries(requirements).flatMap(([requirement, met]) => (met ? [] : requirement));
  return { passed: failures.length === 0, failures, ...figures };
}

function isComplete({ inventory, matched, diagnostics, readyRows }: Evidence): boolean {
  const calls = [inventory["tool.requested"], inventory["tool.completed"], matched];
  return calls.every((count) => count === CALLS) && inventory["turn.completed"] === 1 && diagnostics + readyRows === 0;
}
