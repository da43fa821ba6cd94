import {
  type ArithmeticExpression,
  forEachChild,
  type ParsedScript,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";
import { opaque } from "../call.ts";
import { isKnown, type Lazy, UNKNOWN } from "../unknown.ts";
import { expandBraces } from "./braces.ts";
import { bounded, type Context, deeper, forked } from "./context.ts";
import { expandGlob } from "./glob.ts";
import { Input } from "./input.ts";
import { KEEP, protect, protectBraces, SPLIT, unmark } from "./marks.ts";
import { expandParameter } from "./parameters.ts";
import { runScript } from "./run.ts";

/** `split` is an unquoted word, `whole` one that is neither split nor globbed, `quoted` the inside of double quotes. */
export type Quoting = "split" | "whole" | "quoted";

/** The arguments that a word becomes. */
export function expandWord(word: Word, context: Context): string[] {
  if (/^[\w./:=@%+-]+$/.test(word.text)) return [word.text];
  const whole = markWord(word, context, "split");
  const braced = expandBraces(whole);
  if (!braced.every(isKnown) && isKnown(whole)) context.simulation.tooLong();
  const words = braced
    .flatMap((marked) => marked.split(SPLIT))
    .filter((field) => field !== "")
    .flatMap((field) => expandGlob(field.replaceAll(KEEP, ""), context));
  context.simulation.spend(words.length);
  return words;
}

export function expandText(word: Word | undefined, context: Context): string {
  return word ? unmark(markWord(word, context, "whole")) : "";
}

export function expandPattern(word: Word, context: Context): string {
  return markWord(word, context, "whole").replaceAll(KEEP, "");
}

export function expandParts(parts: readonly WordPart[], context: Context): string {
  return unmark(markParts(parts, context, "quoted"));
}

export function markWord({ parts, text, value }: Word, context: Context, quoting: Quoting): string {
  if (quoting === "quoted") return parts ? markParts(parts, context, quoting) : protect(value);
  const marked = parts ? markParts(parts, context, quoting) : text.replaceAll("\\\n", "");
  const [, assigned, tilde] = /^(\w+=)?(~[\w+-]*)(?:\/|$)/.exec(text) ?? [];
  if (tilde === undefined) return marked;
  const variable = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" }[tilde];
  const directory = (variable && context.scope.text(variable)) ?? UNKNOWN;
  return (assigned ?? "") + protect(directory) + marked.slice((assigned ?? "").length + tilde.length);
}

function markParts(parts: readonly WordPart[], context: Context, quoting: Quoting): string {
  return bounded(
    context,
    parts.map((part) => markPart(part, context, quoting)),
  );
}

function markPart(part: WordPart, context: Context, quoting: Quoting): string {
  switch (part.type) {
    case "Literal":
    case "Glob":
      return quoting === "quoted" ? protect(part.value) : part.text.replaceAll("\\\n", "");
    case "ExtendedGlob":
      return part.parts ? `${part.operator}(${markParts(part.parts, context, quoting)})` : part.text;
    case "BraceExpansion":
      return part.parts ? `{${markParts(part.parts, context, quoting)}}` : part.text;
    case "SingleQuoted":
    case "AnsiCQuoted":
      return KEEP + protect(part.value.split("\0", 1).join(""));
    case "DoubleQuoted":
    case "LocaleString":
      // `"$@"` with nothing in it is no word at all.
      return (
        (/^"\$(@|\{@[^}]*\}|\{\w+\[@\]\})"$/.test(part.text) ? "" : KEEP) + markParts(part.parts, context, "quoted")
      );
    case "SimpleExpansion":
    case "ParameterExpansion":
      return expandParameter(part, context, quoting);
    case "CommandExpansion": {
      const output = substitute(part.script, context)().replaceAll("\0", "");
      let end = output.length;
      while (output[end - 1] === "\n") end--;
      return markExpansion(output.slice(0, end), context, quoting);
    }
    case "ProcessSubstitution": {
      const { streams } = context.simulation;
      const stdin = part.operator === ">" ? new Input(() => UNKNOWN) : context.stdin;
      const output = substitute(part.script, { ...context, stdin });
      const path = `/dev/fd/${63 + streams.size}`;
      streams.set(path, output);
      return path;
    }
    case "ArithmeticExpansion":
      followArithmetic(part.expression, context);
      return UNKNOWN;
  }
}

export function markExpansion(text: string, { scope }: Context, quoting: Quoting): string {
  if (quoting === "quoted") return KEEP + protect(text);
  if (quoting === "whole") return protectBraces(text);
  const separators = scope.variables.get("IFS")?.[0] ?? " \t\n";
  const fields = separators === "" ? [text] : text.split(new RegExp(`[${RegExp.escape(separators.slice(0, 64))}]`));
  return fields.map(protectBraces).join(SPLIT);
}

function substitute(script: ParsedScript | undefined, context: Context): Lazy {
  if (!script) return opaque(context).out;
  // Backticks with escapes are parsed from a decoded copy, whose positions are not those of the source.
  const source = script.source ?? context.source;
  return runScript(script, { ...forked(deeper(context)), source, tested: true }).out;
}

/** Arithmetic is not computed: its substitutions are followed, and what it assigns becomes unknown. */
export function followArithmetic(expression: ArithmeticExpression | undefined, context: Context): void {
  const visit = (node: SyntaxNode): void => {
    if (node.type === "ArithmeticCommandExpansion" || node.type === "CommandExpansion") {
      substitute(node.script, context);
      return;
    }
    const assigns = node.type === "ArithmeticBinary" && /^([^=!<>]?|<<|>>)=$/.test(node.operator) && node.left;
    const steps = node.type === "ArithmeticUnary" && /^(\+\+|--)$/.test(node.operator) && node.operand;
    const changed = assigns || steps;
    if (changed && changed.type === "ArithmeticWord") context.scope.variables.set(changed.value, [UNKNOWN]);
    forEachChild(node, visit);
  };
  if (expression) visit(expression);
}
