import type { Rewrite } from "./narrow.ts";
import type { Input } from "./shell/input.ts";
import type { Scope } from "./shell/scope.ts";
import type { Simulation } from "./simulation.ts";
import { type Lazy, UNKNOWN } from "./unknown.ts";

/** How a command would end. */
export interface Outcome {
  /** Whether it succeeds, where that is certain. */
  ok?: boolean;
  out: Lazy;
  /** The files whose text is in its output. `-` is its standard input. */
  shows?: readonly string[];
}

export const SUCCESS: Outcome = { ok: true, out: () => "" };
export const FAILURE: Outcome = { ok: false, out: () => "" };
export const SILENT: Outcome = { out: () => "" };
export const UNSEEN: Outcome = { out: () => UNKNOWN };

/** Where a command runs. */
export interface Place {
  simulation: Simulation;
  scope: Scope;
  stdin: Input;
  /** The words that the command spells out. */
  literals?: ReadonlySet<string>;
}

/** What a command that starts another may change for it. */
export interface Launch {
  scope?: Scope;
  stdin?: Input;
  /** Receives the rewrite that the other command offers. */
  offer?: (rewrite: Rewrite) => void;
}

/** One program, about to run. */
export interface ProgramCall extends Place {
  /** As it was written, which may be a path. */
  program: string;
  args: string[];
  /** Says how to limit this call to some of its files. */
  offer(rewrite: Rewrite, replacesInput?: boolean): void;
  run(words: string[], launch?: Launch): Outcome;
  /** Follows shell code. The rewrite that it offers is that code, as one word. */
  interpret(code: string, launch?: Launch): Outcome;
}

export type Program = (call: ProgramCall) => Outcome;

/** Programs by name. A key may hold several names, separated by spaces. */
export type Table<T = Program> = Readonly<Record<string, T>>;

/** A scan, not an index: a hook looks up a few names once, and should pay for nothing else. */
export function lookUp<T>(table: Table<T>, name: string): T | undefined {
  for (const names in table) if (isAmong(name, names)) return table[names];
  return undefined;
}

export function isAmong(name: string, names: string): boolean {
  return names.includes(name) && names.split(/\s+/).includes(name);
}

/** What is said of a command that cannot be seen into. */
export function opaque({ simulation }: Place): Outcome {
  simulation.mayWriteAnywhere();
  return UNSEEN;
}

/** What is said of a test runner, a type checker or a linter. The caches that it keeps are nobody's work. */
export function checks({ simulation }: Place): Outcome {
  simulation.checks = true;
  return UNSEEN;
}

/** Runs the words that end this call's own, and passes on the rewrite that they offer. */
export function runTail(call: ProgramCall, words: string[], scope = call.scope.fork()): Outcome {
  if (words.length === 0) return UNSEEN;
  const head = [call.program, ...call.args.slice(0, -words.length)];
  return call.run(words, { scope, offer: offerWithin(call, head) });
}

/** Offers an inner command's rewrite as the call's own, between the given words. */
export function offerWithin(call: ProgramCall, before: string[], after: string[] = []): (rewrite: Rewrite) => void {
  return (rewrite) =>
    call.offer((allowed) => {
      const words = rewrite(allowed);
      return words && [...before, ...words, ...after];
    });
}

export function lines(text: string, separator = "\n"): string[] {
  const all = text.split(separator);
  return all.at(-1) === "" ? all.slice(0, -1) : all;
}

export function terminated(items: readonly string[], separator = "\n"): string {
  return items.map((item) => item + separator).join("");
}
