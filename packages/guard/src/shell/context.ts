import type { Outcome, Place } from "../call.ts";
import { CHARS_PER_WORK, Halt, MAX_DEPTH, MAX_TEXT_CHARS } from "../limits.ts";
import { lazy, UNKNOWN } from "../unknown.ts";

/** Where in a script the analysis is. */
export interface Context extends Place {
  /** The text of the script. */
  source: string;
  depth: number;
  /** Its result is being tested, so a failure does not end the script under `set -e`. */
  tested?: boolean;
  /** The functions that are running. */
  callers?: readonly string[];
}

export function deeper(context: Context): Context {
  if (context.depth >= MAX_DEPTH) throw new Halt("depth");
  return { ...context, depth: context.depth + 1 };
}

export function forked(context: Context): Context {
  context.simulation.spend(context.scope.size);
  return { ...context, scope: context.scope.fork() };
}

/** Follows each of the ways that the script may go, and keeps the state that they have in common. */
export function branch(context: Context, ways: ((context: Context) => Outcome)[]): Outcome {
  const runs = ways.map((way) => {
    const fork = forked(context);
    return { outcome: way(fork), scope: fork.scope };
  });
  context.scope.merge(runs.map(({ scope }) => scope));
  return { out: lazy(() => (runs.every(({ outcome }) => outcome.out() === "") ? "" : UNKNOWN)) };
}

/** The outcome of commands that ran one after another. */
export function inSequence(place: Place, outcomes: Outcome[]): Outcome {
  return {
    ok: outcomes.at(-1)?.ok,
    shows: outcomes.flatMap(({ shows = [] }) => shows),
    out: lazy(() =>
      bounded(
        place,
        outcomes.map(({ out }) => out()),
      ),
    ),
  };
}

/** Joins text, which a few lines of shell could otherwise double without end. */
export function bounded({ simulation }: Place, pieces: readonly string[], separator = ""): string {
  const length = pieces.reduce((sum, piece) => sum + piece.length + separator.length, 0);
  if (length > MAX_TEXT_CHARS) return simulation.tooLong();
  simulation.spend(length / CHARS_PER_WORK);
  return pieces.join(separator);
}
