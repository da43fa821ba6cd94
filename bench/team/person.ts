import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Rig, write } from "../support/rig.ts";
import type { Steps } from "./agent.ts";
import { MODULES } from "./project.ts";

/** An agent's task is about 25 steps and ten minutes, so the person saves about every five minutes. */
const STEPS_BETWEEN_SAVES = 12;
const SAVES_IN_A_COMMIT = 3;

/** Every line that the person types has this word. */
export const PERSONS_MARK = "byHand";

/** The person saves at any moment, in their notes or in a module that agents work in, and commits now and then. */
export function* personWorks(rig: Rig, root: string, random: (below: number) => number): Steps {
  for (let save = 1; ; save++) {
    for (let pause = random(2 * STEPS_BETWEEN_SAVES); pause > 0; pause--) yield;
    const path = join(root, random(2) === 0 ? "NOTES.md" : `src/${MODULES[random(MODULES.length)]}.ts`);
    write(path, `${readFileSync(path, "utf8")}// ${PERSONS_MARK} ${save}\n`);
    if (save % SAVES_IN_A_COMMIT === 0) commitAsPerson(rig, root);
  }
}

/** What was saved during an agent's script is in doubt, so the person names the files that they saved. */
export function commitAsPerson(rig: Rig, root: string): void {
  const paths = ["NOTES.md", ...MODULES.map((name) => `src/${name}.ts`)].join(" ");
  rig.run({ command: `agents commit person -m "Note" -- ${paths} 2>&1 || true`, cwd: root });
}
