import type { Stats } from "node:fs";
import { basename } from "node:path";
import { lookUp, type Place, type ProgramCall, type Table } from "../call.ts";
import type { Kind } from "../disk.ts";
import { Halt, MAX_DEPTH } from "../limits.ts";
import { Pattern } from "../pattern.ts";
import { posixRegExp } from "../regexp.ts";
import { isKnown } from "../unknown.ts";

export interface Found {
  /** The starting point that it was found under. */
  root: string;
  /** As `find` prints it. */
  word: string;
  path: string;
  kind: Kind;
  pruned?: boolean;
  /** Some test of it could not be decided. */
  undecided?: boolean;
}

/** Undefined where the answer cannot be told. */
export type Predicate = (found: Found) => boolean | undefined;

const TYPES: Readonly<Record<Kind, string>> = { file: "f", directory: "d", link: "l", device: "p", missing: "?" };
const SIZE_UNITS: Readonly<Record<string, number>> = { c: 1, k: 1024, M: 1024 ** 2, G: 1024 ** 3 };

/** The tests that take a value. */
const TESTS: Table<(value: string, place: ProgramCall) => Predicate> = {
  "-name": (value) => matching(new Pattern(value), basename),
  "-iname": (value) => matching(new Pattern(value, true), basename),
  "-path -wholename": (value) => matching(new Pattern(value)),
  "-ipath -iwholename": (value) => matching(new Pattern(value, true)),
  // The default dialect is the basic one, except that `+` and `?` are special without a backslash.
  "-regex": (value, { args }) => {
    if (args.some((arg) => /^(-E|(posix-)?(extended|egrep))$/.test(arg)))
      return matching(posixRegExp(`^(${value})$`, true, ""));
    if (args.includes("-regextype")) return () => undefined;
    return matching(posixRegExp(`^\\(${value.replace(/(?<!\\)[+?]/g, "\\$&")}\\)$`, false, ""));
  },
  "-type":
    (value) =>
    ({ kind }) =>
      value.split(",").includes(TYPES[kind]),
  "-maxdepth -mindepth -regextype": () => () => true,
  "-mmin":
    (value, place) =>
    ({ path }) =>
      compare(Math.ceil(ageMs(place, path) / 60_000), value),
  "-mtime":
    (value, place) =>
    ({ path }) =>
      compare(Math.floor(ageMs(place, path) / 86_400_000), value),
  "-size":
    (value, { simulation }) =>
    ({ path }) =>
      compare(
        Math.ceil((simulation.disk.stats(path)?.size ?? Number.NaN) / (SIZE_UNITS[value.slice(-1)] ?? 512)),
        value,
      ),
  "-newer": (value, place) => against(place, value, (own, other) => own.mtimeMs > other.mtimeMs),
  "-samefile": (value, place) => against(place, value, (own, other) => own.ino === other.ino && own.dev === other.dev),
};

const FLAGS: Table<(found: Found, place: Place) => boolean | undefined> = {
  "-true -depth -xdev -mount -noleaf -readable -writable": () => true,
  "-false": () => false,
  "-prune": (found) => {
    found.pruned = !found.undecided;
    return true;
  },
  "-empty": ({ path, kind }, { simulation: { disk } }) =>
    kind === "directory" ? disk.list(path).length === 0 : compare(disk.stats(path)?.size ?? Number.NaN, "0"),
};

/** Reads an expression off the words. `action` is asked first about each primary, and takes any words that it needs. */
export function readExpression(
  words: string[],
  place: ProgramCall,
  action: (name: string) => Predicate | undefined,
): Predicate {
  const accept = (...names: string[]): boolean => names.includes(words[0] ?? "") && words.shift() !== undefined;

  function alternatives(depth: number): Predicate {
    const terms = [conjunction(depth)];
    while (accept("-o", "-or")) terms.push(conjunction(depth));
    return until(true, terms);
  }

  function conjunction(depth: number): Predicate {
    const terms: Predicate[] = [];
    while (words.length > 0 && !["-o", "-or", ")"].includes(words[0] ?? "")) {
      if (!accept("-a", "-and")) terms.push(primary(depth));
    }
    return until(false, terms);
  }

  function primary(depth: number): Predicate {
    if (depth > MAX_DEPTH) throw new Halt("depth");
    if (accept("!", "-not")) {
      const inner = primary(depth + 1);
      return (found) => {
        const result = inner(found);
        return result === undefined ? undefined : !result;
      };
    }
    if (accept("(")) {
      const inner = alternatives(depth + 1);
      accept(")");
      return inner;
    }
    const name = words.shift() ?? "";
    const [flag, test] = [lookUp(FLAGS, name), lookUp(TESTS, name)];
    if (flag) return (found) => flag(found, place);
    const value = test && (words.shift() ?? "");
    return (test && value !== undefined && isKnown(value) ? test(value, place) : action(name)) ?? (() => undefined);
  }

  return alternatives(0);
}

/** Evaluates terms until one gives the deciding result. What follows an undecided term may be done, so it is. */
function until(deciding: boolean, terms: Predicate[]): Predicate {
  return (found) => {
    let decided = true;
    for (const term of terms) {
      const result = term(found);
      if (result === deciding) return result;
      if (result === undefined) [decided, found.undecided] = [false, true];
    }
    return decided ? !deciding : undefined;
  };
}

function matching(pattern: Pattern | RegExp | undefined, part = (word: string): string => word): Predicate {
  return ({ word }) => pattern?.test(part(word));
}

function compare(actual: number, wanted: string): boolean | undefined {
  const amount = Math.abs(Number.parseInt(wanted, 10));
  if (Number.isNaN(actual + amount)) return undefined;
  return wanted.startsWith("+") ? actual > amount : wanted.startsWith("-") ? actual < amount : actual === amount;
}

function ageMs({ simulation }: Place, path: string): number {
  return Date.now() - (simulation.disk.stats(path)?.mtimeMs ?? Number.NaN);
}

function against(
  { simulation: { disk }, scope }: Place,
  word: string,
  test: (own: Stats, other: Stats) => boolean,
): Predicate {
  const file = disk.resolve(scope.cwd, word, true);
  const other = file && disk.stats(file);
  return ({ path }) => {
    const own = disk.stats(path);
    return own && other ? test(own, other) : undefined;
  };
}
