// The files that are played on. Each statement has a token of its own, by which it is followed. All other lines repeat.

export class Random {
  private draws = 0;
  private tokens = 0;

  constructor(private readonly seed: string) {}

  below(count: number): number {
    return Number(Bun.hash.wyhash(`${this.seed} ${this.draws++}`) % BigInt(count));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length || 1)];
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  /** Tokens share no word, so that a new statement is not taken for a correction of an old one by its token. */
  token(): string {
    return `t${this.seed.split(".").at(-1)}x${this.tokens++}`;
  }
}

export const statement = (token: string): string => `  ${token}("${token}");\n`;

export function routine(token: string): string {
  return `function f${token}() {\n${statement(`${token}a`)}  if (ready) {\n    return null;\n  }\n${statement(`${token}b`)}  return null;\n}\n`;
}

export const START = {
  "app.js": ["t0a", "t0b", "t0c"].map(routine).join("\n"),
  "lib.js": ["t0d", "t0e"].map(routine).join("\n"),
};

export const linesOf = (text = ""): string[] => text.match(/.*\n/g) ?? [];
export const tokenOf = (line: string): string | undefined => /^\s*(t\w+)\(/.exec(line)?.[1];
export const tokensOf = (text = ""): string[] => linesOf(text).flatMap((line) => tokenOf(line) ?? []);

function placeIn(lines: string[], random: Random): number {
  return random.pick(lines.flatMap((line, at) => (/^[ }]/.test(line) ? at : []))) ?? lines.length;
}

export function insert(text: string | undefined, random: Random, block?: string): string {
  const lines = linesOf(text);
  if (lines.length === 0) return block ?? routine(random.token());
  const added =
    block ??
    random.pick([
      () => statement(random.token()),
      () => statement(random.token()) + statement(random.token()),
      () => `  if (ready) {\n  ${statement(random.token())}    return null;\n  }\n`,
      () => `${statement(random.token())}  return null;\n`,
    ])();
  return lines.toSpliced(placeIn(lines, random), 0, added).join("");
}

/** Replaces one statement. Uncommitted ones are likelier, since they are where authors meet. */
export function replaceStatement(text: string, random: Random, replacement: (line: string) => string): string {
  const lines = linesOf(text);
  const places = lines.flatMap((line, at) => (!tokenOf(line) ? [] : line.includes("t0") ? [at] : [at, at, at]));
  const at = random.pick(places);
  return at === undefined ? text : lines.with(at, replacement(lines[at])).join("");
}

/** Switches between two styles of quotes and semicolons. */
export function reformat(text: string): string {
  return text.includes("null;")
    ? text.replaceAll('"', "'").replaceAll(";", "")
    : text.replaceAll("'", '"').replace(/(null|\))$/gm, "$1;");
}

/** The edit that an agent would ask for: the lines that differ, and as few around them as make the place certain. */
export function editBetween(before: string, after: string): { old_string: string; new_string: string } {
  const [old, next] = [linesOf(before), linesOf(after)];
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === next[head]) head++;
  while (head + tail < Math.min(old.length, next.length) && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  for (;;) {
    const [old_string, new_string] = [old, next].map((lines) => lines.slice(head, lines.length - tail).join(""));
    if (old_string && before.indexOf(old_string) === before.lastIndexOf(old_string)) return { old_string, new_string };
    [head, tail] = [Math.max(0, head - 1), Math.max(0, tail - 1)];
  }
}
