// `agents diff` and `agents commit` without hooks, beside git's own: bun bench/commit.ts [FILES] [ROUNDS]
import { Player } from "./support/player.ts";
import { hardware, progress, Rig, sourceFile } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const FILES = Number(process.argv[2] ?? 50_000);
const ROUNDS = Number(process.argv[3] ?? 11);
const CHANGED = 20;
const MOST_TIMES_GIT = 3;

const rig = new Rig();
progress(`Making a repository of ${FILES} files`);
const repository = rig.repository(FILES);
const files = Array.from({ length: CHANGED }, (_, number) => sourceFile(Math.floor((number * FILES) / CHANGED)));
const player = new Player(rig, repository).settleIn("Change a little everywhere", files);

function editAll(): void {
  for (const file of files) player.change(file, "// Version", `// ${crypto.randomUUID()}\n// Version`);
}

const git = (words: string): number => rig.run({ command: `exec git ${words}`, cwd: repository.path }).ms;

function agents(words: string, expected: RegExp): number {
  const { stdout, ms } = rig.run(player.agents(words));
  if (!expected.test(stdout)) throw new Error(`agents ${words} printed: ${stdout}`);
  return ms;
}

const rounds = Array.from({ length: ROUNDS }, (_, round) => {
  progress(`Round ${round + 1} of ${ROUNDS}`);
  editAll();
  const gitCommit = git("commit -qam Round");
  editAll();
  return {
    startUp: agents("--version", /\d/),
    gitDiff: git("diff"),
    diff: agents("diff", new RegExp(`(^diff --git .*?){${CHANGED}}`, "ms")),
    gitCommit,
    commit: agents("commit -m Round", new RegExp(`in ${CHANGED} files`)),
  };
});

const medianOf = (name: keyof (typeof rounds)[number]): number => Math.round(median(rounds.map((all) => all[name])));
const rowOf = (ours: number, git: number) => ({ agents: ours, git, limit: MOST_TIMES_GIT * git + medianOf("startUp") });
const rows = {
  diff: rowOf(medianOf("diff"), medianOf("gitDiff")),
  commit: rowOf(medianOf("commit"), medianOf("gitCommit")),
};
console.log(`${hardware()}\n${FILES} files, ${CHANGED} changed. Medians of ${ROUNDS}, in ms.`);
console.table(rows);
console.log(`The limit is ${MOST_TIMES_GIT} times git, plus the ${medianOf("startUp")} ms of agents --version.`);
process.exitCode = Object.values(rows).every(({ agents, limit }) => agents <= limit) ? 0 : 1;
