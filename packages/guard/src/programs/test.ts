import { lookUp, type Place, SILENT, type Table } from "../call.ts";
import type { Kind } from "../disk.ts";
import { kindAt } from "../files.ts";
import { isKnown } from "../unknown.ts";

export const TESTS: Table = {
  test: (call) => ({ ...SILENT, ok: evaluate(call, call.args) }),
  "[": (call) => ({ ...SILENT, ok: evaluate(call, call.args.slice(0, -1)) }),
};

const FILE_TESTS: Table<(kind: Kind) => boolean> = {
  "-e -a": (kind) => kind !== "missing",
  "-f": (kind) => kind === "file",
  "-d": (kind) => kind === "directory",
  "-L -h": (kind) => kind === "link",
};

const COMPARISONS: Table<(left: string, right: string) => boolean> = {
  "= ==": (left, right) => left === right,
  "!=": (left, right) => left !== right,
  "-eq": (left, right) => Number(left) === Number(right),
  "-ne": (left, right) => Number(left) !== Number(right),
  "-lt": (left, right) => Number(left) < Number(right),
  "-le": (left, right) => Number(left) <= Number(right),
  "-gt": (left, right) => Number(left) > Number(right),
  "-ge": (left, right) => Number(left) >= Number(right),
};

function evaluate(place: Place, args: string[]): boolean | undefined {
  const [first = "", second = "", third = ""] = args;
  if (args.length > 4) return undefined;
  if (args.length <= 1) return testUnary(place, "-n", first);
  if (first === "!") {
    const result = evaluate(place, args.slice(1));
    return result === undefined ? undefined : !result;
  }
  if (args.length === 2) return testUnary(place, first, second);
  return args.length === 3 ? testBinary(first, second, third) : undefined;
}

/** The result of a test, where it is certain. */
export function testUnary(place: Place, operator: string, operand: string): boolean | undefined {
  if (!isKnown(operand)) return undefined;
  if (operator === "-n" || operator === "-z") return (operand === "") === (operator === "-z");
  const kind = place.simulation.diskIsKnown
    ? kindAt(place, operand, operator !== "-L" && operator !== "-h")
    : undefined;
  if (kind === "missing" && /^-[rswx]$/.test(operator)) return false;
  return kind && lookUp(FILE_TESTS, operator)?.(kind);
}

export function testBinary(left: string, operator: string, right: string): boolean | undefined {
  return isKnown(left + right) ? lookUp(COMPARISONS, operator)?.(left, right) : undefined;
}
