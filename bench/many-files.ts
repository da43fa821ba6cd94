// What do hooks cost among many uncommitted files, and does a change of 20,000 files keep its author?
// bun run bench:many-files [SCALE], where a scale of 0.1 is a quick trial.
import { aligned } from "@abreast/render";
import { Player } from "./support/player.ts";
import { type Job, progress, Rig, source, sourceFile, write } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const MOST_GROWTH = 1.3;
const MOST_HOOK_MS = 5000;

const scale = Number(process.argv[2] ?? 1);
const [ROUNDS, HELD, UNTRACKED, CHANGED] = [100, 1000, 5000, 20_000].map((n) => Math.ceil(n * scale)) as [
  number,
  number,
  number,
  number,
];
const rig = new Rig();

/** Plays a command, and gives what its two hooks took. */
function play(player: Player, command: string, work: () => void = () => undefined): number[] {
  const [request, result] = player.call("Bash", { command });
  const before = rig.run(request).ms;
  work();
  return [before, rig.run(result).ms];
}

/** A peer has changed `held` files, and the person has `untracked` new ones. Gives the session that is measured. */
function scene(held: number, untracked: number): Player {
  const repository = rig.repository(HELD);
  const [peer, me] = ["Rename", "Measure"].map((task) => new Player(rig, repository).settleIn(task, [])) as [
    Player,
    Player,
  ];
  const files = Array.from({ length: held }, (_, at) => sourceFile(at));
  const rename: Job = { command: `sed -i s/answer/reply/ ${files.join(" ")}`, cwd: repository.path };
  play(peer, rename.command, () => rig.run(rename));
  for (let at = 0; at < untracked; at++) write(me.at(`data/${at % 50}/${at}.txt`), source(at, 5));
  return me;
}

progress("Timing hooks among uncommitted files");
const KINDS: Record<string, (me: Player) => number[]> = {
  Prompt: (me) => [rig.run(me.prompt()).ms],
  Read: (me) => me.read().map((job) => rig.run(job).ms),
  "Test run": (me) => play(me, "npx vitest run"),
  Script: (me) => play(me, "./generate.sh"),
};
const scenes = [scene(10, 0), scene(HELD, 0), scene(10, UNTRACKED)];
const samples = Object.keys(KINDS).map(() => scenes.map((): number[] => []));
for (let round = 0; round < ROUNDS; round++)
  for (const [row, measure] of Object.values(KINDS).entries())
    for (const [column, me] of scenes.entries()) samples[row]?.[column]?.push(measure(me).reduce((a, b) => a + b));
const costs = samples.map((row) => row.map(median) as [number, number, number]);
const rows = Object.keys(KINDS).map((kind, row) => {
  const [few = 0, ...many] = costs[row] ?? [];
  return [kind, `${few.toFixed(1)} ms`, ...many.map((ms) => `${(ms / few).toFixed(2)}x`)];
});
console.log(aligned([["", "10 files", `${HELD} files`, `${UNTRACKED} of the person's`], ...rows]).join("\n"));
console.log(`The target for a prompt and a test run among ${HELD} files is ${MOST_GROWTH}x.\n`);

progress(`Changing ${CHANGED} files`);
const repository = rig.repository(CHANGED);
const agent = new Player(rig, repository).settleIn("Rename", []);
const shell = (command: string): string => rig.run({ command, cwd: repository.path }).stdout;
const changes = ["find src -name '*.ts' | xargs sed -i s/answer/reply/", "git mv src lib"].map((command) => {
  const slowest = Math.max(...play(agent, command, () => shell(command)));
  const commit = rig.run(agent.agents("commit -m Rename")).ms;
  return { command, slowest, commit, isWhole: shell("git status --porcelain") === "" };
});
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
const table = changes.map((one) => [
  one.command,
  seconds(one.slowest),
  seconds(one.commit),
  one.isWhole ? "yes" : "NO",
]);
console.log(aligned([[`${CHANGED} files`, "Slower hook", "Commit", "Whole"], ...table]).join("\n"));

const grows = [costs[0], costs[2]].some(([few = 0, many = 0] = [0, 0, 0]) => many / few > MOST_GROWTH);
process.exitCode = grows || changes.some(({ slowest, isWhole }) => !isWhole || slowest > MOST_HOOK_MS) ? 1 : 0;
