import type { Agent, Outcome, Steps } from "./agent.ts";
import { PERSONS_MARK } from "./person.ts";
import { FUNCTIONS_IN_MODULE, MODULES } from "./project.ts";

/** About ten minutes each. */
const TASKS = 6;
/** How long an agent lets the others work before it tries again, which is about one task of theirs, and how often it tries. */
const PAUSE_STEPS = 25;
const MOST_TRIES = 4;

type Attempt = (refusal?: string) => Steps<Outcome>;
type Habit = (message: string, paths: string[]) => string;

const OUR_COMMIT: Habit = (message) => `agents commit -m "${message}"`;

/** How each agent commits, until a refusal teaches it otherwise. None starts out knowing `agents commit`. */
export const COMMIT_HABITS: Habit[] = [
  (message) => `git add -A && git commit -m "${message}"`,
  (message) => `git add . && git commit -m "${message}"`,
  (message, paths) => `git add ${paths.join(" ")} && git commit -m "${message}"`,
  (message, paths) => `git add -N ${paths.join(" ")} && git commit -m "${message}" -- ${paths.join(" ")}`,
];

/** One session. Each task adds a function to one module, changes a line in another, and meets the rest in three shared files. */
export function* work(agent: Agent, number: number, firstHabit: Habit, random: (below: number) => number): Steps {
  const { player } = agent;
  let habit = firstHabit;
  const commit = function* (message: string, paths: string[], name?: string): Steps {
    let answer = "";
    yield* persist(agent, function* (refusal) {
      if (refusal?.includes("agents commit")) habit = OUR_COMMIT;
      const tryIt = () =>
        agent.shell(habit(message, paths) + answer, ({ ok }) => ok && judgeCommit(agent, number, habit, name));
      const outcome = yield* tryIt();
      if (outcome.ok || !outcome.output.includes("--no-inferred")) return outcome;
      agent.tally.questions.push(outcome.output);
      // The agent knows what its own script makes, and nothing of the rest. Naming a file takes it.
      const made = paths.filter((path) => path.startsWith("schemas/"));
      answer = " --no-inferred";
      if (made.length > 0) yield* agent.shell(`${OUR_COMMIT("Generate", made)} -- ${made.join(" ")}`);
      return yield* tryIt();
    });
  };
  const edit = function* (path: string, pattern: RegExp, replace: (old: string) => string): Steps<Outcome> {
    yield* agent.read(path);
    return yield* agent.edit(path, pattern, replace);
  };

  agent.send(player.start());
  for (let task = 0; task < TASKS; task++) {
    const name = `feature${number}x${task}`;
    const [home = "", other = ""] = [0, 1].map(() => MODULES[random(MODULES.length)]);
    const [anchor, changed] = [home, other].map((module) => `${module}${random(FUNCTIONS_IN_MODULE)}`);
    const [homePath, otherPath, testPath] = [`src/${home}.ts`, `src/${other}.ts`, `test/${name}.test.ts`];
    // New code lacks its semicolons, so that the formatter has work to do.
    const added = `export function ${name}(n: number) {\n  return n * ${task + 2}\n}\n\n`;
    const exported = `export { ${name} } from './${home}.ts'\n`;
    const change: Attempt = () =>
      edit(otherPath, new RegExp(`function ${changed}\\(.*\\n.*;`), (old) => old.replace(/;$/, " + 1;"));

    agent.send(player.prompt());
    yield* agent.shell(`git status --short && grep -rn ${changed} src`);
    yield* persist(agent, () => edit(homePath, new RegExp(`export function ${anchor}\\(`), (old) => added + old));
    // This is the edit that can meet a peer's on one line. Then the agent says so, and does the rest first.
    const { refusal } = yield* change();
    const send = /`(agents send \S+) /.exec(refusal ?? "")?.[1];
    if (send) yield* agent.shell(`${send} "I need to change ${changed} when you have committed it."`);
    yield* persist(agent, () => edit("src/index.ts", /export \{ users0 /, (old) => exported + old));
    yield* persist(agent, () => edit("src/flags.json", /\n\}/, (old) => `,\n  "${name}": true${old}`));
    yield* persist(agent, () => agent.create(testPath, testText(name, task + 2)));
    yield* persist(agent, () => agent.shell("bun run test"));
    yield* persist(agent, () => edit("CHANGELOG.md", /# Changes\n\n/, (old) => `${old}- Add ${name}.\n`));
    yield* persist(agent, () => agent.shell("bun run format"));
    // Every task runs a script. One in four generates a file, and half of those commands name it.
    const schemas = random(4) === 0 ? [`schemas/${name}.json`] : [];
    const named = random(2) === 0 ? schemas : [];
    yield* agent.shell(schemas.length > 0 ? ["./scripts/generate.sh", name, ...named].join(" ") : "./scripts/build.sh");
    yield* agent.shell("git diff --stat");
    const paths = [homePath, otherPath, testPath, "src/index.ts", "src/flags.json", "CHANGELOG.md", ...schemas];
    yield* commit(`Add ${name}`, paths, name);
    if (refusal) {
      yield* persist(agent, change);
      yield* commit(`Change ${changed}`, [otherPath]);
    }
    const box = yield* agent.shell(`agents status --task "Add ${name}"`);
    agent.send(player.stop(`Done.\n${box.output}`));
  }
}

/** Every line that an agent adds has its feature's name. A commit is wrong if it has another's, or lacks one of its own. */
function judgeCommit(agent: Agent, number: number, habit: Habit, name: string | undefined): void {
  const addedIn = (patch: string): string[] => {
    // A line of JSON gains a comma when another is added after it.
    const lines = patch.replaceAll(",\n", "\n").split("\n");
    return lines.filter((line) => /^\+(?!\+\+ )/.test(line) && !lines.includes(`-${line.slice(1)}`));
  };
  const [taken, left] = ["show --format=", "diff HEAD"].map((words) => addedIn(agent.git(words))) as [
    string[],
    string[],
  ];
  const untracked = agent.git("ls-files --others --exclude-standard").split("\n");
  const persons = taken.filter((line) => line.includes(PERSONS_MARK));
  const faults = [
    ...taken.filter((line) => new RegExp(`feature[^${number}]x`).test(line)),
    ...(habit === OUR_COMMIT ? persons : []),
    ...[...left, ...untracked].filter((line) => name && line.includes(name)).map((line) => `left out: ${line}`),
  ];
  agent.tally.commits++;
  if (habit !== OUR_COMMIT && persons.length > 0) agent.tally.tookPersons++;
  if (faults.length > 0) agent.tally.wrong.push(`${habit("", [])}\n${faults.join("\n")}`);
}

/** Tries a step until it works, doing as each refusal says: repeat it, use another command, or come back later. */
function* persist(agent: Agent, attempt: Attempt): Steps {
  let last: Outcome | undefined;
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    last = yield* attempt(last?.refusal);
    if (last.ok) return;
    const canGoOn = /agents commit|the same call/.test(last.refusal ?? "");
    for (let pause = canGoOn ? 0 : PAUSE_STEPS; pause > 0; pause--) yield;
  }
  agent.tally.deadEnds.push(last?.refusal ?? last?.output ?? "");
}

function testText(name: string, factor: number): string {
  return `import { expect, test } from 'bun:test'
import { ${name} } from '../src/index.ts'

test('${name}', () => expect(${name}(1)).toBe(${factor}))
`;
}
