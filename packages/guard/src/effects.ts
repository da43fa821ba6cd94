import type { Effect } from "./analysis.ts";

/** Of several writes to one file, the one that keeps least of it says what they are together. */
const BY_HARM: readonly Effect["how"][] = [undefined, "in_place", "patch", "append", "format"];

/** One effect of each kind for each file, with its writes composed in order. Reformatting stays apart. */
export function mergeEffects(effects: readonly Effect[]): Effect[] {
  const merged = new Map<string, Effect>();
  for (const effect of effects) {
    const { kind, tree, sweep, how, path } = effect;
    const key = `${kind} ${tree} ${kind === "write" ? how === "format" : sweep} ${path}`;
    const earlier = merged.get(key);
    merged.set(key, earlier && kind === "write" ? compose(earlier, effect) : effect);
  }
  return [...merged.values()];
}

function compose(first: Effect, second: Effect): Effect {
  const how = BY_HARM.find((how) => how === first.how || how === second.how);
  const [one, two] = [first.apply, second.apply];
  const apply: Effect["apply"] =
    one &&
    two &&
    ((before) => {
      const between = one(before);
      return between && (two(between) ?? between);
    });
  // A patch is harmless only where we can show that it is.
  return { ...second, sweep: first.sweep && second.sweep, how: how === "patch" && !apply ? "in_place" : how, apply };
}
