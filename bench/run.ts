// What private trees cost, beside `git status`, `cp -a` and a commit without hooks: bun bench/run.ts [FILES] [MEGABYTES]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hardware, progress, Rig, source, sourceFile, write } from "./support/rig.ts";
import { median } from "./support/statistics.ts";

const FILES = Number(process.argv[2] ?? 50_000);
const MEGABYTES = Number(process.argv[3] ?? 500);
const CHANGED = 20;
const ROUNDS = 21;
/** How far two medians of the same work lie apart. */
const NOISE = 0.05;

const rig = new Rig();
progress(`Making a repository of ${FILES} files`);
const { path: cwd, hook } = rig.repository(FILES);
const session_id = crypto.randomUUID();
const env = { CLAUDE_CODE_SESSION_ID: session_id, XDG_CACHE_HOME: join(rig.root, "trees") };

function send(hook_event_name: string, fields: object): void {
  rig.run({ command: hook, cwd, input: Buffer.from(JSON.stringify({ session_id, cwd, hook_event_name, ...fields })) });
}

function changedFile(number: number): string {
  return sourceFile(Math.floor((number * FILES) / CHANGED));
}

function edit(number: number, version: string): void {
  const tool_input = {
    file_path: join(cwd, changedFile(number)),
    content: source(version),
  };
  const call = { tool_name: "Write", tool_input, tool_use_id: crypto.randomUUID() };
  send("PreToolUse", call);
  write(tool_input.file_path, tool_input.content);
  send("PostToolUse", { ...call, tool_response: {} });
}

const time = (command: string): number => rig.run({ command, cwd, env }).ms;

/** Packages of 20 files each, as a `node_modules` has them: mostly small, and a few that are large. */
function install(root: string): number {
  const sizes = [...Array.from({ length: 19 }, () => 4_000), 324_000];
  const packages = Math.ceil((MEGABYTES * 1e6) / 400_000);
  for (let number = 0; number < packages; number++) {
    for (const [file, size] of sizes.entries()) {
      write(join(root, `node_modules/package-${number}/${file % 3}/${file}.js`), `${number}`.padEnd(size, "x"));
    }
  }
  write(join(root, ".git/info/exclude"), `${readFileSync(join(root, ".git/info/exclude"))}node_modules\n`);
  return packages * sizes.length;
}

/** The medians of some commands that take turns, so that a busy moment falls on all alike. */
function compare<Name extends string>(title: string, rounds: number, jobs: Record<Name, (round: number) => number>) {
  const names = Object.keys(jobs) as Name[];
  const samples = Array.from({ length: rounds }, (_, round) => {
    progress(`${title}: round ${round + 1} of ${rounds}`);
    return names.map((name) => jobs[name](round));
  });
  const medians = names.map((name, at) => [name, median(samples.map((sample) => sample[at] ?? 0))]);
  return Object.fromEntries(medians) as Record<Name, number>;
}

function laterRuns(title: string) {
  return compare(title, ROUNDS, {
    status: () => time("git status"),
    run(round) {
      const version = crypto.randomUUID();
      edit(round % CHANGED, version);
      return time(`agents run -- grep -q ${version} ${changedFile(round % CHANGED)}`);
    },
  });
}

function commit(hooksPath: string, round: number): number {
  time(`git config core.hooksPath ${hooksPath}`);
  edit(round % CHANGED, crypto.randomUUID());
  return time("agents commit -m Work");
}

send("SessionStart", { source: "startup" });
for (let number = 0; number < CHANGED; number++) edit(number, "first");
const firstMs = time("agents run -- true");
const later = laterRuns("Later runs");
const installed = install(cwd);
time("agents run -- true");
const laterWithPackages = laterRuns("Later runs with dependencies");

for (const name of ["commit-msg", "post-commit"]) write(join(cwd, ".git/two-hooks", name), "#!/bin/sh\n");
time("chmod +x .git/two-hooks/*");
const commits = compare("Commits", ROUNDS, {
  plain: (round) => commit(".git/no-hooks", round),
  hooked: (round) => commit(".git/two-hooks", round),
  hooks: () => time("git hook run commit-msg && git hook run post-commit"),
});

// A small project, so that the dependencies are all that a first run has to copy.
const { path: small } = rig.repository(100);
install(small);
const timeCopy = (command: string): number => {
  const { ms } = rig.run({ command, cwd: small, env: { XDG_CACHE_HOME: join(rig.root, "copies") } });
  rig.run({ command: 'rm -rf "$HOME/copies" && sync', cwd: small });
  return ms;
};
const first = compare("First runs", 5, {
  copy: () => timeCopy('cp -a node_modules "$HOME/copies"'),
  run: () => timeCopy("agents run --head -- true"),
});

const rows = [
  ["A later run", later.run, "git status", later.status, 3],
  [`A later run, with ${MEGABYTES} MB`, laterWithPackages.run, "git status", laterWithPackages.status, 3],
  [`A first run, with ${MEGABYTES} MB`, first.run, "cp -a", first.copy, 1.5],
  ["A commit with two hooks", commits.hooked, "none, plus the hooks", commits.plain + commits.hooks, 1 + NOISE],
] as const;
console.log(
  `${hardware()}\n${FILES} files, ${CHANGED} changed, and ${installed} files of dependencies. Medians, in ms.`,
);
console.table(
  rows.map(([what, ms, against, floor, limit]) => ({
    what,
    ms: Math.round(ms),
    against: `${against}: ${Math.round(floor)}`,
    times: (ms / floor).toFixed(2),
    limit,
  })),
);
console.log(`The first run, which checks out the ${FILES} files, took ${Math.round(firstMs)} ms.`);
process.exitCode = rows.every(([, ms, , floor, limit]) => ms <= limit * floor) ? 0 : 1;
