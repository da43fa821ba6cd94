import { baseOf, currentOf, discard, record, select, sharesOf, weaveOf } from "../src/index.ts";

export const file = (text, mode = "100644") => (text === undefined ? undefined : { text, mode });

/** `"a b _"` is the lines a, b and a blank one. */
export const lines = (words) =>
  words
    .split(" ")
    .map((word) => (word === "" ? "" : `${word === "_" ? "" : word}\n`))
    .join("");

/** Records `[author, text, how]` steps in turn, and returns the last result. */
export function play(path, base, ...steps) {
  let result = { weave: weaveOf(path, file(base)) };
  for (const [author, text, how = "edit"] of steps) {
    result = record({ weave: JSON.parse(JSON.stringify(result.weave)), next: file(text), author, how });
    if (currentOf(result.weave)?.text !== text) throw new Error(`the weave lost the text ${JSON.stringify(text)}`);
    if (baseOf(result.weave)?.text !== base) throw new Error("the weave lost its base");
  }
  return result;
}

/** As `play`, with texts written as for `lines`. */
export const playLines = (base, ...steps) =>
  play("a.txt", base && lines(base), ...steps.map(([author, words, how]) => [author, words && lines(words), how]));

export function alone(weave, ...authors) {
  const selected = select(weave, authors);
  return "needs" in selected ? selected : selected.version?.text;
}

export function without(weave, ...authors) {
  const rest = discard(weave, authors);
  return "neededBy" in rest ? rest : currentOf(rest.weave)?.text;
}

function random(seed) {
  let state = seed * 2654435761 + 1;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

/** `SEEDS=5000` tries more, and `SEED=7` just one. */
export function forSeeds(check) {
  const { SEED, SEEDS = 100 } = process.env;
  for (let seed = Number(SEED ?? 1); seed <= Number(SEED ?? SEEDS); seed++) {
    try {
      check(random(seed));
    } catch (error) {
      throw new Error(`seed ${seed}: ${error.message}`, { cause: error });
    }
  }
}

/** The id of an owner's change. */
export const change = (owner, fields) => `${owner}\0${JSON.stringify(fields)}`;

/** Each line of the current file, after its authors. */
export function blame(weave) {
  const shares = sharesOf(weave);
  const has = (share, line) => share.lines.some(([first, last]) => first <= line && line <= last);
  return (currentOf(weave)?.text.match(/.*\n|.+/g) ?? []).map(
    (text, at) => `${shares.flatMap((share) => (has(share, at + 1) ? share.author : [])).sort()}|${text}`,
  );
}
