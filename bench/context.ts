// How many bytes Abreast adds to a session's context, with five peers holding two files each: bun run bench:context
import { aligned } from "@abreast/render";
import { Player } from "./support/player.ts";
import { type Job, Rig, sourceFile } from "./support/rig.ts";

const rig = new Rig();
const repository = rig.repository(20);
const files = (peer: number): string[] => [sourceFile(2 * peer), sourceFile(2 * peer + 1)];
const peers = Array.from({ length: 5 }, (_, peer) =>
  new Player(rig, repository).settleIn(`Refactor the billing module, part ${peer}`, files(peer)),
);
const me = new Player(rig, repository);

function injected(job: Job): number {
  const reply = JSON.parse(rig.run(job).stdout || "{}");
  return Buffer.byteLength(reply.hookSpecificOutput?.additionalContext ?? "");
}

const opening = injected(me.start()) + injected(me.prompt());
let later = 0;
for (let round = 0; round < 10; round++) {
  rig.run(me.stop("Done."));
  for (const [number, peer] of peers.entries()) peer.settleIn(`Part ${number}, round ${round}`, files(number));
  later += injected(me.prompt());
}
me.settleIn("Measure what the context costs", [sourceFile(18), sourceFile(19)]);
const box = Buffer.byteLength(rig.run(me.agents("status")).stdout);

const figures = [
  { what: "Session start and first prompt", bytes: opening, most: 1000 },
  { what: "Ten prompts while peers only work", bytes: later, most: 0 },
  { what: "The default box", bytes: box, most: 800 },
];
console.log(aligned(figures.map(({ what, bytes, most }) => [what, `${bytes} bytes`, `target ${most}`])).join("\n"));
process.exitCode = figures.every(({ bytes, most }) => bytes <= most) ? 0 : 1;
