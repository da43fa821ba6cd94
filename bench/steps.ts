// What one-line edits of a large file leave in the state: bun bench/steps.ts [EDITS] [KILOBYTES]
import { statSync } from "node:fs";
import { join } from "node:path";
import { Player } from "./support/player.ts";
import { Rig, write } from "./support/rig.ts";

const EDITS = Number(process.argv[2] ?? 40);
const KILOBYTES = Number(process.argv[3] ?? 300);
const MOST_BYTES = 3_000_000;

// Hashes, so that the figure does not rest on a file that compresses unusually well.
const lineOf = (number: number): string => `export const value${number} = "${Bun.hash(`${number}`).toString(36)}";\n`;
const lines = Array.from({ length: Math.ceil((KILOBYTES * 1000) / lineOf(1000).length) }, (_, number) =>
  lineOf(number),
);

const rig = new Rig();
const repository = rig.repository(10);
write(join(repository.path, "large.ts"), lines.join(""));
rig.run({ command: "git add large.ts && git commit -qm Large", cwd: repository.path });
const player = new Player(rig, repository).settleIn("Edit a large file", []);
for (let edit = 0; edit < EDITS; edit++) {
  rig.run(player.prompt());
  player.change("large.ts", lineOf(Math.floor((edit * lines.length) / EDITS)), `export const edit${edit} = true;\n`);
}

function bytesIn(folder: string): number {
  const paths = new Bun.Glob("**").scanSync({ cwd: join(repository.path, folder), absolute: true });
  return [...paths].reduce((sum, path) => sum + statSync(path).size, 0);
}

const [steps, all] = [bytesIn(".git/abreast/steps"), bytesIn(".git/abreast")];
console.log(`${EDITS} one-line edits of a ${KILOBYTES} KB file, each in a turn of its own, leave`);
console.log(`${Math.round(steps / 1000)} KB of steps, and ${Math.round(all / 1000)} KB in all. The limit is 3 MB.`);
process.exitCode = all < MOST_BYTES ? 0 : 1;
