import { match } from "./diff.ts";
import { encode, splitLines, type Version } from "./encoding.ts";
import { isTelling, withoutCr } from "./likeness.ts";
import { itemsOf, listKeyOf } from "./lists.ts";

/**
 * Whether the version has all of the change from `before` to `after`, whatever else it has. A change of blank lines and
 * brackets alone can be missed, where other changes nearby have the same ones.
 */
export function contains(
  version: Version | undefined,
  change: { before: Version | undefined; after: Version | undefined },
): boolean {
  if (!version || !change.after) return version === change.after;
  // With no path to say whether it is JSON, commas at the ends of lines are ignored.
  const units = [version, change.before, change.after].map((one) =>
    unitsOf(encode("", one)).map((unit) => unit.replace(/,\n$/, "\n")),
  ) as Texts;
  if (hasChange(units)) return true;
  const telling = units.map((lines) => lines.filter(isTelling)) as Texts;
  return distance(telling[1], telling[2]) > 0 && hasChange(telling);
}

/** A text, and the texts before and after a change. */
type Texts = [string[], string[], string[]];

/** A text has a change if a shortest way to it from `before` leads through `after`. */
export function hasChange([text, before, after]: Texts): boolean {
  return distance(before, after) + distance(after, text) <= distance(before, text);
}

/** The lines, with each item of a list as a line of its own. */
export function unitsOf(encoded: string): string[] {
  return splitLines(encoded).flatMap((line) => {
    const key = listKeyOf(line);
    return key === undefined ? withoutCr(line) : [key, ...itemsOf(line).sort()];
  });
}

function distance(one: readonly string[], other: readonly string[]): number {
  return one.length + other.length - 2 * match(one, other).length;
}
