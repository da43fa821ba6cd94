import { attributeOf, isJson, type Version } from "./encoding.ts";
import { bracketsAround, isNamedObject } from "./members.ts";
import { overruledIn, replayWithout, stacksOf } from "./stacks.ts";
import {
  type Author,
  authorsOf,
  clearIfUnchanged,
  currentOf,
  type Line,
  linesOf,
  mapRegions,
  type Weave,
  withLines,
} from "./weave.ts";

/** The base with these authors' changes alone, or the others that they cannot do without. */
export function select(
  weave: Weave,
  authors: readonly Author[],
): { version: Version | undefined } | { needs: Author[] } {
  const all = authorsOf(weave);
  const chosen = all.filter((author) => authors.includes(author));
  const others = all.filter((author) => !authors.includes(author));
  const needs = withNeeded(dependenciesOf(weave), chosen).filter((author) => others.includes(author));
  if (needs.length > 0) return { needs };
  if (isSound(weave, chosen)) return { version: currentOf(keepOnly(weave, chosen)) };
  const cure = others.find((other) => isSound(weave, [...chosen, other]));
  return { needs: cure ? [cure] : others };
}

/** The weave without these authors' changes, or the others that cannot do without them. */
export function discard(weave: Weave, authors: readonly Author[]): { weave: Weave } | { neededBy: Author[] } {
  const rest = authorsOf(weave).filter((author) => !authors.includes(author));
  const dependencies = dependenciesOf(weave);
  const neededBy = rest.filter((other) => withNeeded(dependencies, [other]).some((author) => authors.includes(author)));
  if (neededBy.length > 0) return { neededBy };
  if (isSound(weave, rest)) return { weave: clearIfUnchanged(keepOnly(weave, rest)) };
  const broken = rest.filter((other) => !isSound(weave, [other]));
  return { neededBy: broken.length > 0 ? broken : rest };
}

/** Each pair is an author and one that it depends on. */
export function dependenciesOf(weave: Weave): [Author, Author][] {
  const pairs: [Author | undefined, Author | undefined][] = [];
  const lines = linesOf(weave.runs);
  const creator = lines.find(({ text }) => attributeOf(text) === "file")?.by;
  for (const author of authorsOf(weave)) pairs.push([author, creator]);
  // Lines can be added to a binary file only once someone has made it text.
  const converter = lines.find(({ text, by }) => !by && attributeOf(text) === "whole")?.gone;
  if (converter) for (const { by } of lines) pairs.push([by, converter]);
  mapRegions(lines, (region) => {
    const present = new Set(region.map(({ by }) => by));
    for (const [{ by }, around] of bracketsAround(weave.path, region))
      for (const [opener] of around.filter((brackets) => !isNamedObject(brackets))) pairs.push([by, opener.by]);
    stacksOf(region).forEach((stack, at, stacks) => {
      const replaces = stack[0]?.by !== undefined && stacks[at - 1]?.at(-1)?.gone === stack[0].by;
      stack.forEach((line, level) => {
        const { by, within } = line;
        if (within && present.has(within)) pairs.push([by, within]);
        if (level === 0) return;
        if (replaces) pairs.push([by, stack[0]?.by]);
        for (const other of overruledIn(stack.slice(0, level + 1))) pairs.push([by, other]);
      });
      for (const { by } of stack) pairs.push([stack.at(-1)?.gone, by]);
    });
    return region;
  });
  const found = pairs.filter((pair): pair is [Author, Author] => !pair.includes(undefined) && pair[0] !== pair[1]);
  return [...new Map(found.map((pair) => [pair.join("\n"), pair])).values()];
}

export function withNeeded(dependencies: readonly [Author, Author][], authors: readonly Author[]): Author[] {
  const found = new Set(authors);
  for (const author of found) for (const [one, needed] of dependencies) if (one === author) found.add(needed);
  return [...found];
}

export function keepOnly(weave: Weave, authors: readonly Author[]): Weave {
  const isDropped = (author: Author | undefined): boolean => author !== undefined && !authors.includes(author);
  const keep = (stack: Line[]): Line[] => {
    if (!stack.some(({ by }) => isDropped(by))) return stack;
    return stack.length > 1 ? replayWithout(stack, isDropped) : [];
  };
  const lines = mapRegions(linesOf(weave.runs), (region) => {
    for (const [{ by }, brackets] of bracketsAround(weave.path, region)) {
      if (!isDropped(by)) for (const bracket of brackets.flat()) if (isDropped(bracket.by)) bracket.by = by;
    }
    return stacksOf(region).flatMap(keep);
  });
  for (const line of lines) {
    if (isDropped(line.gone)) line.gone = undefined;
    if (isDropped(line.within)) line.within = undefined;
  }
  return withLines(weave, lines);
}

/** A file that parses with everyone's changes must parse with these authors' alone. */
function isSound(weave: Weave, authors: readonly Author[]): boolean {
  if (authors.length === 0 || authors.length === authorsOf(weave).length) return true;
  return parses(weave.path, currentOf(keepOnly(weave, authors))) || !parses(weave.path, currentOf(weave));
}

function parses(path: string, version: Version | undefined): boolean {
  const extension = /\.[cm]?([jt]sx?)$/.exec(path)?.[1];
  if (!version || (!extension && !isJson(path))) return true;
  const source = new TextDecoder().decode(Buffer.from(version.text, "latin1"));
  try {
    if (!extension) JSON.parse(source);
    else new Bun.Transpiler({ loader: extension === "js" ? "jsx" : (extension as "ts" | "tsx" | "jsx") }).scan(source);
    return true;
  } catch {
    // That it does not parse is the answer.
    return false;
  }
}
