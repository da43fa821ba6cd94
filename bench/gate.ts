// The acceptance gate for deferring the drain: bun run bench:gate [--pairs N] [--json] [--control]
// With --control both arms publish immediately, and the gate must fail.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Event } from "@abreast/events-v3";
import { aligned } from "@abreast/render";
import { measure } from "mitata";
import { Player } from "./support/player.ts";
import { type Env, hardware, type Job, progress, Rig } from "./support/rig.ts";
import { CALLS, type Evidence, judgeGate, LEAST_PAIRS, type Pair, type Run, type Verdict } from "./support/verdict.ts";

const IMMEDIATE = { HARNERY_EXPERIMENT_DEFER_V3_DRAIN: "0" };
const ONE_SAMPLE = { min_samples: 1, max_samples: 1, min_cpu_time: 0, warmup_samples: 0, gc: false };

const { values: flags } = parseArgs({
  options: {
    pairs: { type: "string", default: `${LEAST_PAIRS}` },
    json: { type: "boolean" },
    control: { type: "boolean" },
  },
});
const count = Number(flags.pairs);
if (!Number.isInteger(count) || count < 2 || count % 2 !== 0) {
  console.error("--pairs takes an even number, so that each arm goes first equally often.");
  process.exit(2);
}

const rig = new Rig();
const repositories = [rig.repository(20), rig.repository(20)] as const;
type Repository = (typeof repositories)[number];
const stateOf = ({ path }: Repository): string => join(path, ".git/abreast");
const freshStateOf = ({ path }: Repository): string => `${path}-fresh-state`;
for (const repository of repositories) cpSync(stateOf(repository), freshStateOf(repository), { recursive: true });

/** One session on a fresh state: start, prompt, twelve calls with their terminals, stop, end. */
class Arm {
  readonly jobs: Job[];
  private readonly hookMs: number[] = [];

  constructor(
    private readonly repository: Repository,
    env: Env,
  ) {
    rmSync(stateOf(repository), { recursive: true });
    cpSync(freshStateOf(repository), stateOf(repository), { recursive: true });
    // The fixture's turn skips the ritual, which is not what is measured here.
    const player = new Player(rig, repository, { ...env, ABREAST_RITUAL: "remind" });
    this.jobs = [player.start(), player.prompt()];
    for (let call = 0; call < CALLS; call++) this.jobs.push(...player.read());
    this.jobs.push(player.stop("Done."), player.hook("SessionEnd", { reason: "other" }));
  }

  async step(): Promise<void> {
    // mitata makes one untimed call first, and a hook must run only once.
    const queue = [undefined, this.jobs.shift()];
    const bench = (): unknown => {
      const job = queue.shift();
      return job && rig.run(job);
    };
    const { samples } = await measure(bench, ONE_SAMPLE);
    if (samples.length !== 1) throw new Error(`mitata kept ${samples.length} samples of one hook`);
    this.hookMs.push(...samples.map((ns) => ns / 1e6));
  }

  result(): Run {
    const { hookMs, repository } = this;
    return { hookMs, wallMs: hookMs.reduce((sum, ms) => sum + ms), evidence: evidence(repository) };
  }
}

/** The two runs take turns, hook by hook: the machine's speed drifts by more within a run than the arms differ. */
async function play(firstEnv: Env, secondEnv: Env): Promise<[Run, Run]> {
  const [first, second] = [new Arm(repositories[0], firstEnv), new Arm(repositories[1], secondEnv)];
  while (second.jobs.length > 0) for (const arm of [first, second]) await arm.step();
  return [first.result(), second.result()];
}

function evidence(repository: Repository): Evidence {
  const agents = (words: string): string =>
    rig.run({ command: `agents ${words} --json || true`, cwd: repository.path }).stdout;
  const events: Event[] = agents("log")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { diagnostics, ready_rows } = JSON.parse(agents("ledger verify"));
  const requests = new Map(
    events.flatMap((event) => (event.type === "tool.requested" ? [[event.id, event.tool_call_id]] : [])),
  );
  const answers = (event: Event): boolean =>
    event.type === "tool.completed" && requests.get(event.caused_by[0] ?? "") === event.tool_call_id;
  const inventory = [...Map.groupBy(events, ({ type }) => type)].map(([type, alike]) => [type, alike.length]);
  return {
    inventory: Object.fromEntries(inventory),
    matched: events.filter(answers).length,
    diagnostics: diagnostics.length,
    readyRows: ready_rows,
  };
}

function table(verdict: Verdict): string {
  const percent = (value: number): string => `${value.toFixed(2)}%`;
  const interval = verdict.median_reduction_interval.map(percent).join(" to ");
  return [
    ...aligned([
      ["", "Abreast", "The decision", "Needed"],
      ["Paired median reduction", `${percent(verdict.median_reduction)} (95% CI ${interval})`, "9.23%", "5% or more"],
      ["Treatment faster in", `${verdict.faster_pairs} of ${verdict.pairs}`, "17 of 20", "75% or more"],
      ["p90 reduction", percent(verdict.p90_reduction), "11.46%", "-5% or more"],
      ["Fixture wall reduction", percent(verdict.wall_reduction), "9.04%", "-5% or more"],
      ["Events in a run", `${verdict.events_per_run}`, "30", "the same in every run"],
      ["Median hook", `${verdict.baseline_median_ms.toFixed(1)} ms -> ${verdict.treatment_median_ms.toFixed(1)} ms`],
      ["A run in total", `${verdict.baseline_total_ms.toFixed(0)} ms -> ${verdict.treatment_total_ms.toFixed(0)} ms`],
    ]),
    hardware(),
    verdict.passed ? "PASSED" : `FAILED. The gate needs ${verdict.failures.join("; ")}.`,
  ].join("\n");
}

const treatmentEnv = flags.control ? IMMEDIATE : {};
const pairs: Pair[] = [];
for (let pair = 0; pair < count; pair++) {
  progress(`Pair ${pair + 1} of ${count}`);
  if (pair % 2 === 0) {
    const [baseline, treatment] = await play(IMMEDIATE, treatmentEnv);
    pairs.push({ baseline, treatment });
  } else {
    const [treatment, baseline] = await play(treatmentEnv, IMMEDIATE);
    pairs.push({ baseline, treatment });
  }
}
const verdict = judgeGate(pairs);
const details = { evidence: pairs[0]?.treatment.evidence, hardware: hardware() };
console.log(flags.json ? JSON.stringify({ ...verdict, ...details }, null, 2) : table(verdict));
process.exitCode = verdict.passed ? 0 : 1;
