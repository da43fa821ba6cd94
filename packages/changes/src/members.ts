import { isJson, unwrap } from "./encoding.ts";
import { memberNameOf } from "./lists.ts";
import { isVisible, type Line } from "./weave.ts";

/**
 * A key that one author puts into a JSON object that another has added needs that object's brackets, and no more.
 * This gives those brackets for each such line of a region.
 */
export function bracketsAround(path: string, region: readonly Line[]): Map<Line, Line[]> {
  if (!isJson(path) || !region.some(({ within }) => within) || !region.every(isVisible)) return new Map();
  const enclosing = new Map<Line, Line[][]>();
  const open: Line[][] = [];
  for (const line of region) {
    const code = unwrap(line.text).trim();
    if (line.within) enclosing.set(line, [...open]);
    if (/^[}\]]/.test(code)) open.pop()?.push(line);
    if (/[{[]$/.test(code)) open.push([line]);
  }
  const isMember = ([opener, closer]: Line[]): boolean =>
    opener !== undefined && memberNameOf(opener.text) !== undefined && closer?.text.includes("}") === true;
  return new Map(
    [...enclosing].flatMap(([line, pairs]) => {
      const others = pairs.filter(([opener]) => opener?.by !== line.by);
      return others.length > 0 && others.every(isMember) ? [[line, others.flat()]] : [];
    }),
  );
}

/** Objects in JSON look alike. This starts each line with a hash of those around it, to tell them apart. */
export function withAncestors(lines: readonly string[]): string[] {
  const open: string[] = [];
  return lines.map((text) => {
    const code = unwrap(text).trim();
    const placed = (open.at(-1) ?? "") + text;
    if (/^[}\]]/.test(code)) open.pop();
    if (/[{[]$/.test(code)) open.push(Bun.hash(placed).toString(36));
    return placed;
  });
}
