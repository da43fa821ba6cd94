import type { For, Select, While } from "unbash";
import { type Outcome, SILENT } from "../call.ts";
import { UNKNOWN } from "../unknown.ts";
import { branch, type Context, inSequence } from "./context.ts";
import { run } from "./run.ts";
import type { Scope } from "./scope.ts";
import { expandWord } from "./words.ts";

export function runFor({ type, name, wordlist, body }: For | Select, context: Context): Outcome {
  const { scope, simulation } = context;
  const words = wordlist?.flatMap((word) => expandWord(word, context)) ?? scope.parameters.slice(1);
  const outcomes: Outcome[] = [];
  for (const word of words) {
    const last = simulation.savesWork() || type === "Select";
    scope.variables.set(name.value, [last ? UNKNOWN : word]);
    outcomes.push(run(body, context));
    if (endsLoop(scope) || last) break;
  }
  return inSequence(context, outcomes);
}

export function runWhile({ kind, clause, body }: While, context: Context): Outcome {
  const { scope, stdin, simulation } = context;
  const test = (inner: Context): Outcome => run(clause, { ...inner, tested: true });
  const progress = (): string => `${stdin.position} ${scope.parameters.length}`;
  const outcomes: Outcome[] = [];
  // A loop is unrolled only while it uses up input or parameters, which is what makes it end.
  for (let before = ""; before !== progress() && !simulation.savesWork(); ) {
    before = progress();
    const { ok } = test(context);
    if (ok === undefined) break;
    if (ok === (kind === "until")) return inSequence(context, outcomes);
    outcomes.push(run(body, context));
    if (endsLoop(scope)) return inSequence(context, outcomes);
  }
  const rest = runRepeatedly(context, (inner) => {
    const outcome = simulation.savesWork() ? inSequence(inner, [test(inner), run(body, inner)]) : run(body, inner);
    if (!endsLoop(inner.scope)) test(inner);
    return outcome;
  });
  return inSequence(context, [...outcomes, rest]);
}

/** Follows a body that runs any number of times: as it first runs, and again with whatever it changes unknown. */
export function runRepeatedly(context: Context, body: (context: Context) => Outcome): Outcome {
  const { scope } = context;
  const once = (): Outcome => branch(context, [body, () => SILENT]);
  const [cwd, variables] = [scope.cwd, new Map(scope.variables)];
  const outcome = once();
  return cwd === scope.cwd && Bun.deepEquals(variables, scope.variables) ? outcome : once();
}

function endsLoop(scope: Scope): boolean {
  const { leaving } = scope;
  if (leaving === "break" || leaving === "continue") scope.leaving = undefined;
  return leaving !== undefined && leaving !== "continue";
}
