// Judging a sweep in a large repository, against `git status` there: bun run bench:sweeps [--files N] [--rounds N]
import { parseArgs } from "node:util";
import { aligned } from "@abreast/render";
import { Player } from "./support/player.ts";
import { hardware, progress, Rig, sourceFile } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const TARGET = 3;
const SWEEPS = [
  "git ls-files | xargs sed -i s/answer/reply/",
  "git grep -l Version | xargs sed -i s/answer/reply/",
  "grep -rl Version src | xargs sed -i s/answer/reply/",
  "find . -name '*.ts' -delete",
  "rm src/*/*.ts",
  "rm -rf src",
  "git add . && git commit -m All",
  "git reset --hard",
  "git stash -u",
  "git rm -rf .",
];

const { values } = parseArgs({
  options: { files: { type: "string", default: "200000" }, rounds: { type: "string", default: "5" } },
});
const [files, rounds] = [Number(values.files), Number(values.rounds)];
if (!(files >= 20 && rounds >= 1)) {
  console.error("Usage: bun run bench:sweeps [--files N] [--rounds N]");
  process.exit(2);
}

const rig = new Rig();
progress(`Building a repository of ${files} files`);
const repository = rig.repository(files);
const edited = Array.from({ length: 20 }, (_, at) => sourceFile(Math.floor((at * files) / 20)));
new Player(rig, repository).settleIn("Edit twenty files", edited);
const sweeper = new Player(rig, repository).settleIn("Sweep", []);
const status = { command: "git --no-optional-locks status --porcelain", cwd: repository.path };

const rows = SWEEPS.map((command) => {
  progress(command);
  const [hook, git]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    git.push(rig.run(status).ms);
    // A command that differs each time is never the confirmation of the one before.
    const { ms, stdout } = rig.run(sweeper.call("Bash", { command: `${command} # ${round}` })[0]);
    if (!stdout.includes('"deny"')) throw new Error(`${command} was not stopped`);
    hook.push(ms);
  }
  const ratio = median(hook) / median(git);
  return [command, `${median(hook).toFixed(0)} ms`, `${ratio.toFixed(2)}x${ratio > TARGET ? " MISSED" : ""}`];
});
progress("");
console.log(
  [hardware(), `${files} files, 20 of them a peer's. The ratio is to git status.`, ...aligned(rows)].join("\n"),
);
