// Each kind of hook against the floor: bun run bench [kinds] [bytecode] [shared] [memory] [growth] [long-turn] [load] [large] [--rounds N]
import { parseArgs } from "node:util";
import { aligned } from "@abreast/render";
import { Player } from "./support/player.ts";
import { hardware, type Job, type Outcome, progress, Rig } from "./support/rig.ts";
import { Scene } from "./support/scenes.ts";
import { median, quantile } from "./support/statistics.ts";

/** The most that each kind may cost, in floors. A kind with two hooks is held to their mean. */
const TARGETS: Record<string, number | undefined> = {
  read: 1.35,
  "read-only shell": 1.4,
  "test run": 1.5,
  edit: 1.8,
  "shared edit": 2.2,
  "writing shell": undefined,
  "opaque shell": 2,
  "quiet prompt": 1.6,
  "prompt after claims changed": undefined,
  "passing stop": 1.6,
  "agents status": 4,
};
const BYTECODE_TARGETS = { read: 1.6 };
const MOST_GROWTH = 1.15;
const MOST_OPAQUE_GROWTH = 1.5;
const MOST_MEMORY = 1.5;

const PARTS = { kinds, bytecode, shared, memory, growth, "long-turn": longTurn, load, large };
const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "60" } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
if (!(rounds >= 2) || positionals.some((part) => !(part in PARTS))) {
  console.error(`Usage: bun run bench [${Object.keys(PARTS).join("] [")}] [--rounds N]`);
  process.exit(2);
}

const rig = new Rig();
const floorCommand = rig.floor();
const floorOf = (job: Job, command = floorCommand): Job => ({ ...job, command });

const ms = (outcomes: Outcome[] = []): number => median(outcomes.map((outcome) => outcome.ms));
const times = (ratio: number, most?: number): string => `${ratio.toFixed(2)}x${most && ratio > most ? " MISSED" : ""}`;

function show(title: string, rows: string[][]): void {
  progress("");
  console.log([title, ...aligned(rows), ""].join("\n"));
}

/** Plays the scenes turn by turn, with the floor before every timed process. Gives the floor's samples. */
function interleave(scenes: Scene[], command = floorCommand): Outcome[] {
  const floor: Outcome[] = [];
  for (let round = 0; round < rounds; round++) {
    if (process.stderr.isTTY || round % 20 === 0) progress(`Round ${round + 1} of ${rounds}`);
    for (const scene of scenes) {
      if (round % 40 === 0) scene.wake();
      scene.turn(() => floor.push(rig.run(floorOf(scene.me.read()[0], command))));
    }
  }
  return floor;
}

/** The median of each hook of a kind. */
function hooksOf({ samples }: Scene, kind: string): number[] {
  return [kind, `${kind}, request`, `${kind}, result`]
    .filter((key) => samples.has(key))
    .map((key) => ms(samples.get(key)));
}

function costOf(scene: Scene, kind: string): number {
  const hooks = hooksOf(scene, kind);
  return hooks.reduce((sum, cost) => sum + cost, 0) / hooks.length;
}

/** A tool call's sum is all that an agent waits for: its two hooks, and the one at the end of its batch. */
function kindRows(scene: Scene, floorMs: number, targets: typeof TARGETS): string[][] {
  const rows = Object.keys(TARGETS).map((kind) => {
    const hooks = hooksOf(scene, kind);
    const sum = [...hooks, costOf(scene, "batch end")].reduce((total, cost) => total + cost);
    const call =
      hooks.length > 1 ? [hooks.map((cost) => times(cost / floorMs)).join(" + "), `${sum.toFixed(1)} ms`] : [];
    const cost = costOf(scene, kind);
    return [kind, `${cost.toFixed(1)} ms`, times(cost / floorMs, targets[kind]), `${targets[kind] ?? ""}`, ...call];
  });
  return [["", "a hook", "floors", "target", "request + result", "whole call"], ...rows];
}

function kinds(): void {
  const scene = new Scene(rig, { files: 200 });
  const floor = interleave([scene]);
  show(`With five live peers. The floor is ${ms(floor).toFixed(1)} ms.`, kindRows(scene, ms(floor), TARGETS));
}

function bytecode(): void {
  const scene = new Scene(rig, { files: 200 });
  rig.useBytecodeHook();
  const floor = interleave([scene], rig.floor({ bytecode: true }));
  show(
    `Bytecode against bytecode. The floor is ${ms(floor).toFixed(1)} ms.`,
    kindRows(scene, ms(floor), BYTECODE_TARGETS),
  );
}

/** What sharing a file adds to an edit, over a read, as the file and its peer's edits grow tenfold. */
function shared(): void {
  const shapes = [
    { sharedLines: 2000, peersEdits: 10 },
    { sharedLines: 20_000, peersEdits: 10 },
    { sharedLines: 2000, peersEdits: 100 },
  ];
  const scenes = shapes.map((shape) => new Scene(rig, { files: 200, ...shape }));
  interleave(scenes);
  const rows = scenes.map((scene, at) => {
    const peakOf = (jobs: Job[], work?: () => void): number =>
      Math.max(...jobs.map((job, step) => (step > 0 && work?.()) || rig.peakMemory(job)));
    const { jobs, work } = scene.me.edit("src/shared.ts", "// Version", "// Last version");
    const memory = peakOf(jobs, work) - peakOf(scene.me.read());
    const added = costOf(scene, "shared edit") - costOf(scene, "read");
    return [
      `${shapes[at]?.sharedLines}`,
      `${shapes[at]?.peersEdits}`,
      `${added.toFixed(1)} ms`,
      `${(memory / 1024).toFixed(1)} MiB`,
    ];
  });
  show("An edit of a shared file, over a read.", [["lines", "peer's edits", "added time", "added memory"], ...rows]);
}

function memory(): void {
  const { me } = new Scene(rig, { files: 200 });
  const floor = rig.peakMemory(floorOf(me.read()[0]));
  const calls = {
    read: me.read(),
    edit: me.call("Write", { file_path: me.at("new.ts"), content: "" }),
    "opaque shell": me.call("Bash", { command: "python3 scripts/generate.py" }),
  };
  const rows = Object.entries(calls).map(([kind, jobs]) => {
    const peak = Math.max(...jobs.map((job) => rig.peakMemory(job)));
    return [kind, `${(peak / 1024).toFixed(1)} MiB`, times(peak / floor, MOST_MEMORY)];
  });
  show(`Peak memory. The floor's is ${(floor / 1024).toFixed(1)} MiB, and the target ${MOST_MEMORY}x.`, rows);
}

function growth(): void {
  progress("Building a history of 1,000,000 events, and a crowd of 50 sessions");
  const scenes = [{}, { history: 1_000_000 }, { peers: 50, filesEach: 20 }].map((shape) => new Scene(rig, shape));
  const [plain, ...grown] = scenes as [Scene, ...Scene[]];
  interleave(scenes);
  show(`Growth, as multiples of the same hook with five peers and no history. The target is ${MOST_GROWTH}x.`, [
    ["", "five peers", "1,000,000 events", "50 sessions, 1,000 files"],
    ...Object.keys(TARGETS).map((kind) => [
      kind,
      `${costOf(plain, kind).toFixed(1)} ms`,
      ...grown.map((scene) =>
        times(
          costOf(scene, kind) / costOf(plain, kind),
          TARGETS[kind] && (kind === "opaque shell" ? MOST_OPAQUE_GROWTH : MOST_GROWTH),
        ),
      ),
    ]),
  ]);
}

function longTurn(): void {
  progress("Playing a turn of 2,000 calls");
  const [fresh, long] = [new Scene(rig, { files: 200 }), new Scene(rig, { files: 200 })];
  for (let call = 0; call < 2000; call++) for (const job of long.me.read()) rig.run(job);
  const [early, late]: [Outcome[], Outcome[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    early.push(...fresh.me.read().map((job) => rig.run(job)));
    late.push(...long.me.read().map((job) => rig.run(job)));
  }
  show("A read hook after 2,000 calls in one turn.", [
    ["early", `${ms(early).toFixed(1)} ms`],
    ["late", `${ms(late).toFixed(1)} ms`, times(ms(late) / ms(early), MOST_GROWTH)],
  ]);
}

async function load(): Promise<void> {
  progress("16 sessions firing at once");
  const { peers } = new Scene(rig, { files: 200, peers: 16 });
  const samples = { hook: [] as number[], floor: [] as number[] };
  const fire = async (player: Player, side: keyof typeof samples): Promise<void> => {
    for (let call = 0; call < 5; call++) {
      for (const job of player.read()) samples[side].push(await rig.race(side === "floor" ? floorOf(job) : job));
    }
  };
  for (let burst = 0; burst < rounds / 6; burst++) {
    for (const side of ["floor", "hook"] as const) await Promise.all(peers.map((peer) => fire(peer, side)));
  }
  const row = (share: number): string[] => {
    const [hook, floor] = [quantile(samples.hook, share), quantile(samples.floor, share)];
    return [`p${share * 100}`, `${hook.toFixed(0)} ms`, `${floor.toFixed(0)} ms`, times(hook / floor)];
  };
  show("16 sessions firing read hooks at once.", [["", "hook", "floor"], row(0.5), row(0.99)]);
}

function large(): void {
  progress("Building a repository of 50,000 files");
  const scene = new Scene(rig, { files: 50_000 });
  const floor = interleave([scene]);
  show(`In a repository of 50,000 files. The floor is ${ms(floor).toFixed(1)} ms.`, kindRows(scene, ms(floor), {}));

  const player = new Player(rig, rig.repository(20)).settleIn("Read a large file", []);
  const [hook, bare]: [Outcome[], Outcome[]] = [[], []];
  for (let round = 0; round < rounds / 3; round++) {
    const [request, result] = player.call(
      "Read",
      { file_path: "large.txt" },
      { content: "a line\n".repeat(1_250_000) },
    );
    rig.run(request);
    hook.push(rig.run(result));
    bare.push(rig.run(floorOf(result)));
  }
  show("A payload of 10 MB.", [
    ["hook", `${ms(hook).toFixed(1)} ms`],
    ["floor", `${ms(bare).toFixed(1)} ms`],
  ]);
}

console.log(`${hardware()}\n`);
for (const [name, part] of Object.entries(PARTS))
  if (positionals.length === 0 || positionals.includes(name)) await part();
