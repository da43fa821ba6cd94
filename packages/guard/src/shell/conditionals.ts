import type { Case, CaseItem, CompoundList, Elif, TestExpression } from "unbash";
import { type Outcome, SILENT, SUCCESS } from "../call.ts";
import { Pattern } from "../pattern.ts";
import { testBinary, testUnary } from "../programs/test.ts";
import { isKnown } from "../unknown.ts";
import { branch, type Context, inSequence } from "./context.ts";
import { run } from "./run.ts";
import { expandPattern, expandText } from "./words.ts";

type Arm = Pick<Elif, "clause" | "then">;

export function runIf(arms: readonly Arm[], otherwise: CompoundList | undefined, context: Context): Outcome {
  const [arm, ...rest] = arms;
  if (!arm) return otherwise ? run(otherwise, context) : SUCCESS;
  context.simulation.spend(rest.length);
  const clause = run(arm.clause, { ...context, tested: true });
  const taken = (inner: Context): Outcome => run(arm.then, inner);
  const passed = (inner: Context): Outcome => runIf(rest, otherwise, inner);
  const outcome = clause.ok === undefined ? branch(context, [taken, passed]) : (clause.ok ? taken : passed)(context);
  return inSequence(context, [clause, outcome]);
}

export function runCase({ word, items }: Case, context: Context): Outcome {
  const subject = expandText(word, context);
  const possible: CaseItem[] = [];
  const outcomes: Outcome[] = [];
  let fallingThrough = false;
  for (const item of items) {
    const patterns = item.pattern.map((pattern) => expandPattern(pattern, context));
    if (possible.length > 0 || ![subject, ...patterns].every(isKnown)) {
      possible.push(item);
    } else if (fallingThrough || patterns.some((pattern) => new Pattern(pattern).test(subject))) {
      outcomes.push(run(item.body, context));
      fallingThrough = item.terminator === ";&";
      if (!fallingThrough && item.terminator !== ";;&") break;
    }
  }
  const ways = possible.map(
    ({ body }) =>
      (inner: Context) =>
        run(body, inner),
  );
  return inSequence(context, ways.length > 0 ? [...outcomes, branch(context, [...ways, () => SILENT])] : outcomes);
}

/** The result of `[[ … ]]`, where it is certain. */
export function runTest(test: TestExpression, context: Context): boolean | undefined {
  switch (test.type) {
    case "TestUnary":
      return testUnary(context, test.operator, expandText(test.operand, context));
    case "TestBinary": {
      const left = expandText(test.left, context);
      if (!["=", "==", "!="].includes(test.operator)) {
        return testBinary(left, test.operator, expandText(test.right, context));
      }
      const pattern = expandPattern(test.right, context);
      return isKnown(left + pattern) ? new Pattern(pattern).test(left) === (test.operator !== "!=") : undefined;
    }
    case "TestLogical": {
      const deciding = test.operator === "||";
      const results = test.operands.map((operand) => runTest(operand, context));
      if (results.includes(deciding)) return deciding;
      return results.includes(undefined) ? undefined : !deciding;
    }
    case "TestNot": {
      const result = runTest(test.operand, context);
      return result === undefined ? undefined : result === (test.negations.length % 2 === 0);
    }
    case "TestGroup":
      return runTest(test.expression, context);
  }
}
