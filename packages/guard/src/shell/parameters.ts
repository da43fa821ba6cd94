import type {
  ParameterDefaultOperation,
  ParameterExpansionPart,
  ParameterOperation,
  SimpleExpansionPart,
} from "unbash";
import { patternToRegExp } from "../pattern.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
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
  if (operation.type !== "Remove" && operation.type !== "Replace") return () => UNKNOWN;
  const pattern = expandPattern(operation.type === "Remove" ? operation.operand : operation.pattern, context);
  const replacement = operation.type === "Replace" ? expandText(operation.replacement, context) : "";
  const matcher = patternToRegExp(pattern);
  return (text) => {
    if (!isKnown(text + pattern) || text.length + replacement.length > MAX_EDITED_CHARS) return UNKNOWN;
    context.world.spend(text.length);
    const { operator } = operation;
    if (operator === "/" || operator === "//") {
      const inner = new RegExp(matcher.source.replace(/^\^|\$$/g, ""), operator === "//" ? "gs" : "s");
      return text.replace(inner, (match) => (match === "" ? "" : replacement));
    }
    const lengths = Array.from({ length: text.length + 1 }, (_, length) => length);
    if (operator.length === 2) lengths.reverse();
    if (operator.includes("#")) {
      const length = lengths.find((length) => matcher.test(text.slice(0, length)));
      return length === undefined ? text : replacement + text.slice(length);
    }
    const length = lengths.find((length) => matcher.test(text.slice(text.length - length)));
    return length === undefined ? text : text.slice(0, text.length - length) + replacement;
  };
}
