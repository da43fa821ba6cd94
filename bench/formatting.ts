// An agent writes this repository's own source files, and Prettier reformats each as a hook would. Does each commit whole?
// bun run bench:formatting [COUNT]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { aligned } from "@abreast/render";
import { format } from "prettier";
import { Player } from "./support/player.ts";
import { progress, Rig, write } from "./support/rig.ts";

const ROOT = join(import.meta.dir, "..");
const count = Number(process.argv[2] ?? 200);
const all = [...new Bun.Glob("{apps,packages}/*/src/**/*.ts").scanSync({ cwd: ROOT })].sort();
const paths = all.filter(
  (_, at) => Math.floor((at * count) / all.length) < Math.floor(((at + 1) * count) / all.length),
);

const rig = new Rig();
const repository = rig.repository(1);
const shell = (command: string): string => rig.run({ command, cwd: repository.path }).stdout;
const sourceOf = (path: string): string => readFileSync(join(ROOT, path), "utf8");

// Every other file is in HEAD without its last lines, so that Prettier also reformats lines that the agent only repeated.
for (const path of paths.filter((_, at) => at % 2 === 1))
  write(join(repository.path, path), sourceOf(path).replace(/\n\n(?![\s\S]*\n\n)[\s\S]*/, "\n"));
shell("git add -A && git commit -q --allow-empty -m Old");

const agent = new Player(rig, repository).settleIn("Write the sources", []);
const failures: string[] = [];
for (const [at, path] of paths.entries()) {
  progress(`File ${at + 1} of ${paths.length}`);
  const content = sourceOf(path);
  const call = { tool_name: "Write", tool_input: { file_path: agent.at(path), content }, tool_use_id: `toolu_${at}` };
  const formatted = await format(content, { filepath: path });
  const result = (): unknown => rig.run(agent.hook("PostToolUse", { ...call, tool_response: {}, duration_ms: 5 }));
  const prettier = (): void => write(agent.at(path), formatted);

  rig.run(agent.hook("PreToolUse", call));
  write(agent.at(path), content);
  // The two hooks run side by side, so either can be first.
  for (const hook of at % 4 < 2 ? [result, prettier] : [prettier, result]) hook();
  rig.run(agent.hook("PostToolBatch", { tool_calls: [call] }));
  const commit = agent.agents("commit -m Write");
  rig.run({ ...commit, command: `(${commit.command}) 2>&1 || true` });
  if (shell("git status --porcelain") === "") continue;
  failures.push(path);
  shell("git add -A && git commit -qm Rest");
}

console.log(aligned([["Files committed whole", `${paths.length - failures.length} of ${paths.length}`]]).join("\n"));
for (const path of failures) console.log(`Not whole: ${path}`);
process.exitCode = failures.length === 0 ? 0 : 1;
