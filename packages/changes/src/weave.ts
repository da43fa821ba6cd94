import { decode, encode, sizeOfContent, splitLines, type Version } from "./encoding.ts";

/** One change: its owner and then, after a NUL, whatever tells that owner's changes apart, such as the turn. */
export type Author = string;

/** The session or person that a change belongs to. */
export function ownerOf(author: Author): string {
  const end = author.indexOf("\0");
  return end < 0 ? author : author.slice(0, end);
}

/** One encoded line or, in a stored weave, a run of lines that differ in nothing but their text. */
export interface Line {
  text: string;
  /** Who added it. Nobody added a line of the base. */
  by?: Author;
  /** Who removed it. It is then hidden, and lies before whatever has replaced it. */
  gone?: Author;
  /** It was put inside a run of this author's lines, and makes no sense without them. */
  within?: Author;
}

/** The lines of a file's base and all lines added since, in one order. Plain JSON, and never changed in place. */
export interface Weave {
  readonly path: string;
  /** The file is not taken apart into lines. */
  readonly whole?: boolean;
  readonly runs: readonly Readonly<Line>[];
}

export function weaveOf(path: string, base: Version | undefined, { whole = false } = {}): Weave {
  return { path, ...(whole && { whole }), runs: base ? [{ text: encode(path, base, whole) }] : [] };
}

export function baseOf(weave: Weave): Version | undefined {
  return decode(textOf(weave.runs.filter(isBase)));
}

export function currentOf(weave: Weave): Version | undefined {
  return decode(textOf(weave.runs.filter(isVisible)));
}

export function authorsOf(weave: Weave): Author[] {
  return authorsIn(weave.runs);
}

export function reassign(weave: Weave, heirOf: (author: Author) => Author): Weave {
  const runs = weave.runs.map(({ text, by, gone, within }) => ({
    text,
    by: by && heirOf(by),
    gone: gone && heirOf(gone),
    within: within && heirOf(within),
  }));
  return withLines(weave, runs);
}

export function authorsIn(lines: readonly Line[]): Author[] {
  const authors = new Set<Author>();
  for (const { by, gone } of lines) {
    if (by) authors.add(by);
    if (gone) authors.add(gone);
  }
  return [...authors];
}

export function isBase(line: Line): boolean {
  return line.by === undefined;
}

export function isVisible(line: Line): boolean {
  return line.gone === undefined;
}

export function isIntact(line: Line): boolean {
  return isBase(line) && isVisible(line);
}

export function textsOf(lines: readonly Line[]): string[] {
  return lines.map(({ text }) => text);
}

export function textOf(lines: readonly Line[]): string {
  return textsOf(lines).join("");
}

/** Copies, which the caller may change. */
export function linesOf(runs: readonly Line[]): Line[] {
  const lines: Line[] = [];
  for (const { text: run, by, gone, within } of runs) {
    for (const text of splitLines(run)) lines.push({ text, by, gone, within });
  }
  return lines;
}

/** Packs lines into runs. A line that its own author has removed leaves no trace. */
export function withLines(weave: Weave, lines: readonly Line[]): Weave {
  const runs: Line[] = [];
  for (const line of lines) {
    const { text, by, gone } = line;
    if (text === "" || (by !== undefined && by === gone)) continue;
    const within = by && line.within !== by ? line.within : undefined;
    const last = runs.at(-1);
    if (last && last.by === by && last.gone === gone && last.within === within) last.text += text;
    else runs.push({ text, ...(by && { by }), ...(gone && { gone }), ...(within && { within }) });
  }
  return { ...weave, runs };
}

/** Maps each stretch of changed lines, and keeps the intact lines between them. */
export function mapRegions(lines: readonly Line[], change: (region: Line[]) => Line[]): Line[] {
  const result: Line[] = [];
  let region: Line[] = [];
  const flush = (): void => {
    for (const line of change(region)) result.push(line);
    region = [];
  };
  for (const line of lines) {
    if (isIntact(line)) {
      if (region.length > 0) flush();
      result.push(line);
    } else region.push(line);
  }
  if (region.length > 0) flush();
  return result;
}

export function isSameVersion(one: Version | undefined, other: Version | undefined): boolean {
  return one?.text === other?.text && one?.mode === other?.mode;
}

/** A file that is as its base has no authors, however it got there. */
export function clearIfUnchanged(weave: Weave): Weave {
  const added = textOf(weave.runs.filter((run) => !isBase(run) && isVisible(run)));
  const removed = textOf(weave.runs.filter((run) => isBase(run) && !isVisible(run)));
  if (sizeOfContent(added) !== sizeOfContent(removed)) return weave;
  const base = baseOf(weave);
  return isSameVersion(base, currentOf(weave)) ? weaveOf(weave.path, base, weave) : weave;
}
