import { baseOf, currentOf, discard, record, select, weaveOf } from "../src/index.ts";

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

export function alone(weave, ...authors) {
  const selected = select(weave, authors);
  return "needs" in selected ? selected : selected.version?.text;
}

export function without(weave, ...authors) {
  const rest = discard(weave, authors);
  return "neededBy" in rest ? rest : currentOf(rest.weave)?.text;
}

export function random(seed) {
  let state = seed * 2654435761 + 1;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}
