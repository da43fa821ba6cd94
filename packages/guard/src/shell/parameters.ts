import type {
  ParameterDefaultOperation,
  ParameterExpansionPart,
  ParameterOperation,
  ParameterSliceOperation,
  SimpleExpansionPart,
} from "unbash";
import { Pattern } from "../pattern.ts";
import { isKnown, LAST_JOB, UNKNOWN } from "../unknown.ts";
import { bounded, type Context, deeper } from "./context.ts";
import { SPLIT } from "./marks.ts";
import type { Value } from "./scope.ts";
import { expandPattern, expandText, markExpansion, markWord, type Quoting } from "./words.ts";

/** Trimming tries every length, so it is kept to text of the size of a path. */
const MAX_EDITED_CHARS = 1024;

/** The marked text of `$name` or `${name…}`. */
export function expandParameter(
  part: SimpleExpansionPart | ParameterExpansionPart,
  outer: Context,
  quoting: Quoting,
): string {
  const { parameter, index, prefix, operation }: Partial<ParameterExpansionPart> & { parameter: string } =
    part.type === "SimpleExpansion" ? { parameter: part.text.slice(1) } : part;
  const context = operation || index ? deeper(outer) : outer;
  const subscript = /^[@*]$/.test(parameter) ? parameter : index && expandText(index, context);
  let value = select(parameter, subscript, context);
  if (operation?.type === "Default") {
    const chosen = chooseDefault(parameter, value, operation, context, quoting);
    if (chosen !== undefined) return chosen;
  } else if (operation?.type === "Slice" && (subscript === "@" || subscript === "*")) {
    const all = parameter === subscript ? context.scope.parameters : value;
    value = all?.every((element, at) => at === 0 || isKnown(element)) ? slice(all, operation, context) : undefined;
  } else if (operation) {
    value = (value ?? [UNKNOWN]).map(editor(operation, context));
  }
  if (!value || prefix) return UNKNOWN;
  const elements = subscript === "*" ? [bounded(context, value, " ")] : value;
  return bounded(
    context,
    elements.map((element) => markExpansion(element, context, quoting)),
    SPLIT,
  );
}

function select(name: string, subscript: string | undefined, { scope }: Context): Value | undefined {
  const { parameters } = scope;
  if (name === "@" || name === "*") return parameters.slice(1);
  if (name === "!") return [LAST_JOB];
  if (name === "#") return [parameters.slice(1).every(isKnown) ? String(parameters.length - 1) : UNKNOWN];
  if (/^\d+$/.test(name)) return parameters.slice(Number(name), Number(name) + 1);
  const value = scope.get(name);
  if (subscript === "@" || subscript === "*") return value;
  if (subscript === undefined) return value?.slice(0, 1);
  return /^\d+$/.test(subscript) && value?.every(isKnown) ? value.slice(Number(subscript)).slice(0, 1) : [UNKNOWN];
}

/** Undefined when the parameter's own value stands. A default shows that its author expects the name to be unset. */
function chooseDefault(
  name: string,
  value: Value | undefined,
  { operator, operand }: ParameterDefaultOperation,
  context: Context,
  quoting: Quoting,
): string | undefined {
  if (value?.includes(UNKNOWN)) {
    expandText(operand, context);
    return UNKNOWN;
  }
  const isSet = value !== undefined && value.length > 0 && !(operator.startsWith(":") && value.join("") === "");
  if (operator.endsWith("+")) return isSet ? markOperand() : "";
  if (isSet || operator.endsWith("?")) return undefined;
  if (operator.endsWith("-")) return markOperand();
  const text = expandText(operand, context);
  context.scope.variables.set(name, [text]);
  return markExpansion(text, context, quoting);

  function markOperand(): string {
    const isPlain = !operand.parts && !operand.text.startsWith("~");
    return isPlain ? markExpansion(operand.value, context, quoting) : markWord(operand, context, quoting);
  }
}

function editor(operation: ParameterOperation, context: Context): (text: string) => string {
  if (operation.type === "Slice")
    return (text) => (isKnown(text) ? slice([...text], operation, context).join("") : UNKNOWN);
  if (operation.type !== "Remove" && operation.type !== "Replace") return () => UNKNOWN;
  const pattern = expandPattern(operation.type === "Remove" ? operation.operand : operation.pattern, context);
  const replacement = operation.type === "Replace" ? expandText(operation.replacement, context) : "";
  const matcher = new Pattern(pattern);
  return (text) => {
    if (!isKnown(text + pattern) || text.length + replacement.length > MAX_EDITED_CHARS) return UNKNOWN;
    context.simulation.spend((text.length * pattern.length) / 4);
    const { operator } = operation;
    if (operator === "/" || operator === "//") return replace(text, matcher, replacement, operator === "//");
    const longest = operator.length === 2;
    if (operator.includes("#")) {
      const end = matcher.ends(text).at(longest ? -1 : 0);
      return end === undefined ? text : replacement + text.slice(end);
    }
    const starts = [...Array(text.length + 1).keys()].filter((start) => matcher.test(text.slice(start)));
    const start = starts.at(longest ? 0 : -1);
    return start === undefined ? text : text.slice(0, start) + replacement;
  };
}

function replace(text: string, pattern: Pattern, replacement: string, everywhere: boolean): string {
  let result = "";
  for (let at = 0; at < text.length; ) {
    const end = pattern.ends(text, at).at(-1) ?? at;
    if (end > at && !everywhere) return result + replacement + text.slice(end);
    result += end > at ? replacement : text.charAt(at);
    at = Math.max(end, at + 1);
  }
  return result;
}

function slice(items: Value, { offset, length }: ParameterSliceOperation, context: Context): Value {
  const start = Number(expandText(offset, context));
  const count = length ? Number(expandText(length, context)) : items.length;
  return Number.isInteger(start + count) ? items.slice(start).slice(0, count) : [UNKNOWN];
}
