// The long crash run: bun run bench:crash [STATES] [FIRST_SEED]
import { simulate } from "../packages/events-v3/test/simulation/simulation.ts";

const [wanted = 100_000, firstSeed = 1] = process.argv.slice(2).map(Number);
if (!Number.isInteger(wanted) || !Number.isInteger(firstSeed)) {
  console.error("Usage: bun run bench:crash [STATES] [FIRST_SEED]");
  process.exit(2);
}

const totals = { kills: 0, powerCuts: 0, ioErrors: 0 };
const states = () => totals.kills + totals.powerCuts;
const format = (count: number) => count.toLocaleString("en-US");

let seed = firstSeed;
do {
  const { kills, powerCuts, ioErrors } = simulate(seed);
  totals.kills += kills;
  totals.powerCuts += powerCuts;
  totals.ioErrors += ioErrors;
  if (seed % 25 === 0) console.error(`${format(states())} of ${format(wanted)} crash states`);
  seed++;
} while (states() < wanted);

console.log(
  `${format(states())} crash states recovered with nothing lost or doubled: ${format(totals.kills)} kills and ` +
    `${format(totals.powerCuts)} power cuts, amid ${format(totals.ioErrors)} I/O errors. ` +
    `Seeds ${firstSeed} to ${seed - 1}, ${Math.round(performance.now() / 1000)} s.`,
);
