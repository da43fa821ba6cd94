// The branch commands beside `git commit -a`, and hooks with and without applied branches: bun bench/branches.ts [FILES] [ROUNDS]
import { Player } from "./support/player.ts";
import { hardware, type Job, progress, Rig, sourceFile } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const FILES = Number(process.argv[2] ?? 50_000);
const ROUNDS = Number(process.argv[3] ?? 11);
const BRANCHES = 10;
const FILES_A_BRANCH = 5;
const MOST_TIMES_GIT = 4;
const MOST_TIMES_HOOK = 1.1;
const HOOKS_A_ROUND = 5;

const rig = new Rig();
progress(`Making two repositories of ${FILES} files`);
const [plain, branched] = [rig.repository(FILES), rig.repository(FILES)];
const filesOf = (branch: number): string[] =>
  Array.from({ length: FILES_A_BRANCH }, (_, at) =>
    sourceFile(Math.floor(((branch * FILES_A_BRANCH + at) * FILES) / (BRANCHES * FILES_A_BRANCH))),
  );
const alone = new Player(rig, plain).settleIn("Work with no branches", filesOf(0));
const player = new Player(rig, branched).settleIn("Work on branches", filesOf(0));

function edit(by: Player, branch: number): void {
  for (const file of filesOf(branch)) by.change(file, "// Version", `// ${crypto.randomUUID()}\n// Version`);
}

function agents(words: string, expected: RegExp): number {
  const { stdout, ms } = rig.run(player.agents(words));
  if (!expected.test(stdout)) throw new Error(`agents ${words} printed: ${stdout}`);
  return ms;
}

/** The same prompt, edit and shell call in either repository. */
function hooks(by: Player) {
  const time = (jobs: Job[], work = () => {}): number =>
    jobs.reduce((ms, job, at) => {
      if (at === 1) work();
      return ms + rig.run(job).ms;
    }, 0);
  const { jobs, work } = by.edit(sourceFile(0), "// Version", `// ${crypto.randomUUID()}\n// Version`);
  return {
    prompt: time([by.prompt()]),
    read: time(by.read()),
    edit: time(jobs, work),
    script: time(by.call("Bash", { command: "./generate.sh" })),
  };
}

for (let branch = 0; branch < BRANCHES; branch += 1) {
  edit(alone, branch);
  edit(player, branch);
  agents(`commit --branch task-${branch} -m Start`, /new branch/);
}

progress("Timing hooks, with the same lines uncommitted and on branches");
const hookRounds = Array.from({ length: ROUNDS * HOOKS_A_ROUND }, () => ({
  none: hooks(alone),
  applied: hooks(player),
}));
agents("commit --branch task-0 -m Edits -- .", /Committed/);
rig.run({ command: "exec git commit -qam Start", cwd: plain.path });

const rounds = Array.from({ length: ROUNDS }, (_, round) => {
  progress(`Round ${round + 1} of ${ROUNDS}`);
  const branch = round % BRANCHES;
  edit(alone, branch);
  edit(player, branch);
  return {
    git: rig.run({ command: "exec git commit -qam Round", cwd: plain.path }).ms,
    "commit --branch": agents(`commit --branch task-${branch} -m Round`, new RegExp(`in ${FILES_A_BRANCH} files`)),
    unapply: agents(`branch unapply task-${branch}`, /^Unapplied/),
    apply: agents(`branch apply task-${branch}`, /^Applied/),
    list: agents("branch", new RegExp(`(unpushed.*){${BRANCHES}}`, "s")),
  };
});

const tenths = (values: number[]): number => Math.round(median(values) * 10) / 10;
const git = tenths(rounds.map((round) => round.git));
const commands = (["commit --branch", "unapply", "apply"] as const).map((name) => ({
  name,
  ms: tenths(rounds.map((round) => round[name])),
  against: git,
  limit: MOST_TIMES_GIT * git,
}));
const calls = (["prompt", "read", "edit", "script"] as const).map((name) => {
  const against = tenths(hookRounds.map(({ none }) => none[name]));
  const ms = tenths(hookRounds.map(({ applied }) => applied[name]));
  return { name: `hooks of a ${name}`, ms, against, limit: tenths([MOST_TIMES_HOOK * against]) };
});
console.log(`${hardware()}\n${FILES} files, ${BRANCHES} applied branches of ${FILES_A_BRANCH} files. Medians, in ms.`);
console.table([...commands, ...calls]);
console.log("Commands are set against git commit -a, and hooks against the same lines with no branch.");
console.log(`agents branch took ${tenths(rounds.map(({ list }) => list))} ms.`);
process.exitCode = [...commands, ...calls].every(({ ms, limit }) => ms <= limit) ? 0 : 1;
