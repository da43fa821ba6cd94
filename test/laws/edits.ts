import {
  insert,
  linesOf,
  type Random,
  reformat,
  replaceStatement,
  routine,
  statement,
  tokenOf,
  tokensOf,
} from "./code.ts";
import { type Agent, PATHS, type World } from "./world.ts";

// What sessions and the person do to files. None of it is a command of Abreast's.

export function somePath(random: Random): string {
  return random.pick([PATHS[0], PATHS[0], ...PATHS]);
}

function changed(text: string | undefined, random: Random): string {
  if (!text || random.chance(55)) return insert(text, random);
  return replaceStatement(text, random, () => (random.chance(60) ? statement(random.token()) : ""));
}

/** What one session can do alone, by the way in which it does it. */
export const SESSION_EDITS = {
  tool(world: World, random: Random, agent: Agent) {
    const path = somePath(random);
    agent.edit(path, changed(world.read(path), random));
  },

  append(world: World, random: Random, agent: Agent) {
    const [path, added] = [somePath(random), `\n${routine(random.token())}`];
    agent.shell(`cat >> ${path} <<'EOF'\n${added}EOF`, () =>
      world.writeAs(agent.id, path, (world.read(path) ?? "") + added, "append"),
    );
  },

  sed(world: World, random: Random, agent: Agent) {
    const path = somePath(random);
    const [old, next] = [random.pick(tokensOf(world.read(path))), random.token()];
    if (!old) return;
    const rename = () =>
      world.writeAs(agent.id, path, world.read(path).replaceAll(new RegExp(`\\b${old}\\b`, "g"), next), "sed");
    agent.shell(`sed -i 's/\\b${old}\\b/${next}/g' ${path}`, rename);
  },

  script(world: World, random: Random, agent: Agent) {
    const path = somePath(random);
    agent.shell("./generate", () => world.writeAs(agent.id, path, insert(world.read(path), random), "script"));
  },

  /** In one edit within a file, or in two from one file to another. */
  move(world: World, random: Random, agent: Agent) {
    const [from, to] = [somePath(random), somePath(random)];
    let moved = "";
    const without = replaceStatement(world.read(from) ?? "", random, (line) => {
      moved = line;
      return "";
    });
    if (!moved || !world.read(to)) return;
    if (from === to) agent.edit(from, insert(without, random, moved));
    else if (agent.edit(from, without)) agent.edit(to, insert(world.read(to), random, moved));
    // It is typed anew by the mover, and is also the same line as before. The design allows either author.
    world.authors.delete(tokenOf(moved));
  },
};

export const EDITS = {
  ...Object.fromEntries(
    Object.entries(SESSION_EDITS).map(([name, edit]) => [
      name,
      (world: World, random: Random) => edit(world, random, random.pick(world.sessions)),
    ]),
  ),

  stop: (world: World, random: Random) => random.pick(world.sessions).stop(),

  kill(world: World, random: Random) {
    const path = somePath(random);
    random.pick(world.sessions).edit(path, insert(world.read(path), random), { isKilled: true });
  },

  save(world: World, random: Random) {
    const path = somePath(random);
    world.writeAs("person", path, insert(world.read(path), random), "save");
    // Two saves that no hook sees apart are one save.
    random.pick(world.sessions).prompt();
  },

  correct(world: World, random: Random) {
    const path = somePath(random);
    if (!world.read(path)) return;
    const corrected = replaceStatement(world.read(path), random, (line) => line.replace(")", ", 1)"));
    if (corrected !== world.read(path)) world.writeAs("person", path, corrected, "correct");
    random.pick(world.sessions).prompt();
  },

  format(world: World, random: Random) {
    const [path, agent] = [somePath(random), random.pick(world.sessions)];
    if (linesOf(world.read(path)).length === 0) return;
    const command = random.pick([`prettier --write ${path}`, "make fmt", undefined]);
    const format = () => {
      world.story.push(`${command ? `${agent.id}: ${command}` : "person: editor"} reformats ${path}`);
      world.write(path, reformat(world.read(path)));
    };
    if (command) return void agent.shell(command, format);
    format();
    agent.prompt();
  },
};
