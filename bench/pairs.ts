import { readFileSync } from "node:fs";
import { join } from "node:path";
import { diffArrays } from "diff";
import { Player } from "./support/player.ts";
import { progress, Rig, write } from "./support/rig.ts";

// Plays the two sides of real merges as two agents' edits to one file, through the real hook.

interface Pair {
  path: string;
  kind: "clean" | "same-place-insert" | "overlap";
  base: string;
  ours: string;
  theirs: string;
  merged?: string;
}

/** Replaces the base's lines from `start` up to `end`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** A line of the working file, and where in the base it is or was put. An added line is half a line before the next. */
interface Line {
  text: string;
  at: number;
}

const [file] = process.argv.slice(2);
if (!file)
  throw new Error("Usage: bun run bench:pairs FILE.jsonl, with path, kind, base, ours, theirs and merged in each row");
const pairs = Bun.JSONL.parse(readFileSync(file, "utf8")) as Pair[];
const rig = new Rig();
const stopsIn = new Map<Pair, number>();
const faults = pairs.map((pair, number) => {
  progress(`pair ${number + 1} of ${pairs.length}`);
  return play(pair);
});

for (const [number, fault] of faults.entries())
  if (fault) console.log(`row ${number + 1}, ${pairs[number]?.path}: ${fault}`);
for (const [kind, alike] of Map.groupBy(pairs, (pair) => pair.kind)) {
  const right = alike.filter((pair) => !faults[pairs.indexOf(pair)]).length;
  const stopped = alike.filter((pair) => stopsIn.get(pair)).length;
  console.log(`${kind}: ${alike.length} pairs, ${right} right to the byte, ${stopped} with a stop`);
}
process.exitCode = faults.some(Boolean) ? 1 : 0;

/** What went wrong, if anything. */
function play(pair: Pair): string | undefined {
  const repository = rig.repository(1);
  const cwd = repository.path;
  const path = join(cwd, pair.path);
  write(path, pair.base);
  rig.run({ command: "git add -Af . && git commit -qm Base", cwd });
  const sides = [pair.ours, pair.theirs].map((text) => ({
    text,
    hunks: hunksOf(pair.base, text),
    player: new Player(rig, repository).settleIn("Merge", []),
  }));
  const steps = sides.flatMap(({ hunks, player }) => hunks.map((hunk, turn) => ({ hunk, turn, player })));
  // Where both change the same lines, whoever comes second is stopped, so one side goes first.
  if (pair.kind !== "overlap") steps.sort((a, b) => a.turn - b.turn);

  let lines = linesOf(pair.base).map((text, at): Line => ({ text, at }));
  let stops = 0;
  for (const { hunk, player } of steps) {
    const next = applied(lines, hunk);
    const [before, after] = [textOf(lines), textOf(next)];
    if (before === after) continue;
    const [request, result] = player.call("Edit", { file_path: path, ...replacement(before, after) });
    if (rig.run(request).stdout.includes('"deny"')) {
      stops += 1;
      continue;
    }
    write(path, after);
    rig.run(result);
    lines = next;
  }

  stopsIn.set(pair, stops);
  // An overlap has no stop where the second side makes the same change as the first, which leaves it nothing to do.
  if (pair.kind !== "overlap" && stops > 0) return `${stops} edits were stopped`;
  if (pair.kind === "clean" && textOf(lines) !== pair.merged) return "the file is not the merge";
  for (const [index, { text, player }] of sides.slice(0, pair.kind === "overlap" ? 1 : 2).entries()) {
    const patch = rig.run({ ...player.agents("diff"), command: "agents diff 2>&1 || true" }).stdout;
    const command =
      'export GIT_INDEX_FILE=.git/alone; git read-tree HEAD && git apply --cached --allow-empty --whitespace=nowarn 2>&1 && git show ":$FILE" || true';
    const alone = rig.run({ command, cwd, input: Buffer.from(patch), env: { FILE: pair.path } }).stdout;
    if (alone !== text) return `the patch of side ${index + 1} does not give its file: ${patch.slice(0, 200)}`;
  }
  return undefined;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function textOf(lines: readonly Line[]): string {
  return lines.map(({ text }) => text).join("");
}

function hunksOf(base: string, side: string): Hunk[] {
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(linesOf(base), linesOf(side))) {
    const end = added ? at : at + value.length;
    if (added || removed) {
      if (hunks.at(-1)?.end !== at) hunks.push({ start: at, end: at, lines: [] });
      const hunk = hunks.at(-1);
      if (hunk) Object.assign(hunk, { end, lines: added ? [...hunk.lines, ...value] : hunk.lines });
    }
    at = end;
  }
  return hunks;
}

function applied(lines: readonly Line[], { start, end, lines: added }: Hunk): Line[] {
  const isReplacement = end > start;
  const put = added.map((text) => ({ text, at: isReplacement ? start : start - 0.5 }));
  return [...lines.filter(({ at }) => at < start), ...put, ...lines.filter(({ at }) => at > end - 1 && at >= start)];
}

/** The least whole lines that an edit tool has to quote. */
function replacement(before: string, after: string): { old_string: string; new_string: string } {
  const [from, to] = [linesOf(before), linesOf(after)];
  const most = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < most && from[head] === to[head]) head += 1;
  while (tail < most - head && from.at(-1 - tail) === to.at(-1 - tail)) tail += 1;
  for (; ; [head, tail] = [Math.max(0, head - 1), Math.max(0, tail - 1)]) {
    const [old_string = "", new_string = ""] = [from, to].map((all) => all.slice(head, all.length - tail).join(""));
    const isUnique = old_string !== "" && before.indexOf(old_string) === before.lastIndexOf(old_string);
    if (isUnique || head + tail === 0) return { old_string, new_string };
  }
}
