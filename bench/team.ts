// Four agents do an hour's work in overlapping files, with a formatter hook, scripts that overlap and a person who saves.
// Is every commit right, how often are they stopped or asked, and how much are they told?
// bun run bench:team [SEED] [--verbose]
import { parseArgs } from "node:util";
import { aligned } from "@abreast/render";
import { Rig } from "./support/rig.ts";
import { Agent, type Tally } from "./team/agent.ts";
import { commitAsPerson, personWorks } from "./team/person.ts";
import { makeProject } from "./team/project.ts";
import { COMMIT_HABITS, work } from "./team/work.ts";

const MOST_STOPS_IN_100 = 2;
const MOST_QUESTIONS_IN_5 = 1;

const { values, positionals } = parseArgs({ options: { verbose: { type: "boolean" } }, allowPositionals: true });
const seed = Number(positionals[0] ?? 1);
let draws = 0;
const random = (below: number): number => Number(Bun.hash.wyhash(`${seed} ${draws++}`) % BigInt(below));

const rig = new Rig();
const repository = makeProject(rig);
const tally: Tally = {
  calls: 0,
  stops: [],
  told: [],
  deadEnds: [],
  commits: 0,
  questions: [],
  wrong: [],
  tookPersons: 0,
};
const agents = COMMIT_HABITS.map((habit, number) => work(new Agent(rig, repository, tally), number, habit, random));
const person = personWorks(rig, repository.path, random);
// An agent pauses between a call's two hooks too, so that the others act while it is open.
while (agents.length > 0) {
  const next = random(agents.length);
  if (agents[next]?.next().done) agents.splice(next, 1);
  if (next === 0) person.next();
}
commitAsPerson(rig, repository.path);

const shell = (command: string): string => rig.run({ command, cwd: repository.path }).stdout.trim();
const uncommitted = shell("bun test 2>/dev/null >&2 && git status --porcelain");
const { calls, stops, told, deadEnds, commits, questions, wrong, tookPersons } = tally;
const questionsIn5 = (5 * questions.length) / commits;
const stopsIn100 = (100 * stops.length) / calls;
const bytes = Buffer.byteLength([...told, ...stops].join(""));

if (values.verbose) console.log([...stops, ...told, ...questions, ...wrong, ...deadEnds, uncommitted, ""].join("\n\n"));
const rows = [
  ["Seed", `${seed}`],
  ["Tool calls", `${calls}`],
  ["Agents' commits", `${commits}`],
  ["Wrong commits", `${wrong.length}`, "target 0"],
  ["Plain git commits with the person's lines", `${tookPersons}`],
  ["Questions in 5 commits", questionsIn5.toFixed(1), `target ${MOST_QUESTIONS_IN_5}`],
  ["Stops", `${stops.length}`],
  ["Stops in 100 calls", stopsIn100.toFixed(1), `target ${MOST_STOPS_IN_100}`],
  ["Stops with no way forward", `${deadEnds.length}`, "target 0"],
  ["Files left uncommitted", `${uncommitted.split("\n").filter(Boolean).length}`, "target 0"],
  ["Bytes injected", `${bytes}`],
  ["Bytes a call", (bytes / calls).toFixed(0)],
];
console.log(aligned(rows).join("\n"));
const isRight = wrong.length + deadEnds.length === 0 && uncommitted === "";
process.exitCode = isRight && stopsIn100 <= MOST_STOPS_IN_100 && questionsIn5 <= MOST_QUESTIONS_IN_5 ? 0 : 1;
