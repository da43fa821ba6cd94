// An update and its recovery, under power cuts. `CUTS=all` tries every one, and `SEED` picks other samples.
import { describe, expect, test } from "bun:test";
import { rmSync, statSync } from "node:fs";
import { Random } from "../packages/events-v3/test/support/random.ts";
import { LIST, replace, stateOf, succeed } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";
import { type Cut, Recording } from "./support/power-cut.ts";
import { linesOf, withUpstream } from "./support/upstream.ts";

const machine = new Machine().withAgents();
const SAMPLES = process.env.CUTS === "all" ? Number.POSITIVE_INFINITY : Number(process.env.CUTS ?? 4);
const SEED = Number(process.env.SEED ?? 1);
const DATES = { GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" };

/** Both have changed a shared file, and Ada has made one and deleted one. Upstream does the like. */
async function scene() {
  const files = { "old/gone.txt": "gone\n", "hers.txt": "hers\n" };
  const { checkout, ada, bo, upstream, push } = await withUpstream(machine, { files });
  await replace(ada, "list.txt", "two", "ADA");
  await replace(bo, "list.txt", "six", "BO");
  await ada.write("made/file.txt", "made\n");
  await succeed(ada, "rm hers.txt");
  await upstream.git("rm", "--quiet", "old/gone.txt");
  await push({ "list.txt": LIST.replace("four", "UP"), "other.txt": "up\n", "new/file.txt": "new\n" });
  const state = async () => ({ ...(await stateOf(checkout)), lines: await Promise.all([ada, bo].map(linesOf)) });
  return { checkout, ada, state, env: { ...ada.shellEnv, ...DATES } };
}

/** The worst cut after the command's end, and some others. */
function sampleOf(recording: Recording): Cut[] {
  const [cuts, random] = [recording.cuts(), new Random(SEED)];
  if (SAMPLES >= cuts.length) return cuts;
  const last = cuts.filter((cut) => recording.isAfterEnd(cut)).slice(0, 1);
  return [...last, ...Array.from({ length: SAMPLES }, () => random.pick(cuts))];
}

/** A power cut leaves git's newest objects empty, as under any git command. No ref may name one of those. */
function removeEmptyObjects(checkout): void {
  for (const path of new Bun.Glob(".git/objects/??/*").scanSync({ cwd: checkout.path, dot: true, absolute: true }))
    if (statSync(path).size === 0) rmSync(path);
}

describe.skipIf(!Bun.which("strace"))("after a power cut", () => {
  test.each(["pull", "commit -m Ada", "discard", "restore --all"])(
    "%s is done or not done, and done if it said so",
    async (words) => {
      const { checkout, ada, state, env } = await scene();
      const command = ["agents", ...words.split(" ")];
      if (words === "restore --all") await succeed(ada, "agents discard");
      // Git's own locks on what it fetches are for the person to remove, as after any `git fetch`.
      await checkout.git("fetch", "--quiet");
      const before = await state();
      const recording = await Recording.of(checkout, command, env);
      const after = await state();

      for (const cut of sampleOf(recording)) {
        recording.leave(cut);
        removeEmptyObjects(checkout);
        await checkout.must(["agents", "status"]);
        const found = await state();
        if (!recording.isAfterEnd(cut) && !Bun.deepEquals(found, after)) {
          expect({ cut, ...found }).toEqual({ cut, ...before });
          await checkout.must(command, { env });
          expect({ cut, ...(await state()) }).toEqual({ cut, ...after });
        } else expect({ cut, ...found }).toEqual({ cut, ...after });
        await checkout.git("fsck", "--no-reflogs");
        await checkout.must(["agents", "ledger", "verify"]);
        if (words !== "discard") continue;
        await ada.agents("restore", "--all");
        expect({ cut, ...(await state()) }).toEqual({ cut, ...before });
      }
    },
    SAMPLES > 20 ? 3_600_000 : 120_000,
  );
});
