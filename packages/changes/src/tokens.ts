/**
 * Reads code as its words, literals and signs, and leaves out what a formatter may alter: whitespace, the kind of quotes,
 * commas, semicolons and parentheses outside strings. These two have the same tokens:
 *
 *     const f = x => join(x, ',')        const f = (x) =>
 *                                          join(x, ",");
 */

import { attributeOf, unwrap } from "./encoding.ts";

const INDENTATION_MATTERS = /\.(pyi?|ya?ml|coffee|sass|pug|haml|nim|hs|elm|fsx?|gd)$/;
const MAKEFILE = /\.mk$|(^|\/)(GNUm|M|m)akefile$/;
const HASH_COMMENTS = /\.(pyi?|ya?ml|toml|rb|sh|bash|zsh|pl|r|exs?|nim|coffee|gd|tf|nix|mk)$|[Mm]akefile$|Dockerfile$/;
const PROSE = /\.(mdx?|markdown|rst|txt|adoc)$/;
const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;

/** A string's token starts with the first of these, and the token for a statement's indentation with the second. */
const STRING = '"';
const INDENT = "\t";

const WORD = /[\w$\x80-\xff]+(?:(?<=\d)\.\d*(?![a-z_.]))?/iy;
const ONE_LINE_STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`/y;
const RUST_CHARACTER = /'(?:\\[^']+|\\'|[^'\\]|[\x80-\xff]+)'/y;
const TRIPLE_STRING = /"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''/sy;
const RAW_STRING = /`[^`]*`/y;
const TEMPLATE_PART = /[`}](?:\\.|[^`\\$]|\$(?!\{))*(?:`|\$\{)/sy;
const REGULAR_EXPRESSION = /\/(?![*/])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//y;
const BEFORE_EXPRESSION = /^(?:[(,=:[!&|?{;>]|return|)$/;
/** After any other word, a quote is an apostrophe. */
const BEFORE_STRING = /^(?:[rbfu]{1,2}|from|import|return|case|in|of|else)$/i;

const BLOCK = /^\s*(?:if|elif|else|for|while|def|class|try|except|finally|with|async)\b.*:/;

/** The tokens of each of these encoded lines, which must start at the top of a file. */
export function tokensOf(path: string, lines: readonly string[]): string[][] {
  const texts = lines.map((line) => (attributeOf(line) ? "" : unwrap(line)));
  const tokens = lines.map((line) => (attributeOf(line) ? [attributeOf(line) === "end" ? "\0end" : line] : []));
  let line = 0;
  let end = texts[0]?.length ?? 0;
  scan(path, texts.join(""), (token, offset) => {
    while (offset >= end && line < texts.length - 1) end += texts[++line]?.length ?? 0;
    tokens[line]?.push(token);
  });
  return tokens;
}

/**
 * What is left when a known formatter's other liberties are ignored too: signs, indentation, letter case, the spelling of
 * numbers, and space within strings, which may hold code. `{ 'a': 1.50 }` and `{ a: 1.5 }` have the same essence.
 */
export function essenceOf(tokens: readonly string[]): string {
  const essence = tokens.map((token, at) => {
    if (token.startsWith("\0")) return token;
    if (token.startsWith(STRING)) return token.replace(/[\s"'`\\]|\/(?=>)/g, "");
    if (/^\d/.test(token)) return token.replace(/^0+|\.|(?<=\.\d*)0+$/g, "");
    const isPrefix = /^[rbfu]{1,2}$/i.test(token) && tokens[at + 1]?.startsWith(STRING);
    return token.startsWith(INDENT) || isPrefix ? "" : token.replace(/[^a-z\d\x80-\xff]/gi, "");
  });
  return essence.join("").toLowerCase();
}

function scan(path: string, text: string, emit: (token: string, offset: number) => void): void {
  const [isScript, isPython, isProse] = [SCRIPT.test(path), /\.pyi?$/.test(path), PROSE.test(path)];
  const comment = isProse ? undefined : HASH_COMMENTS.test(path) ? /#.*/y : /\/\/.*|\/\*[\s\S]*?\*\//y;
  const indentation = indentationOf(path);
  /** The open brackets, with `$` for the `${` of a template. */
  const open: string[] = [];
  let at = 0;
  let previous = "";
  let previousEnd = 0;
  let startsStatement = true;
  const here = (pattern: RegExp | undefined): string | undefined => {
    if (!pattern) return undefined;
    pattern.lastIndex = at;
    return pattern.exec(text)?.[0];
  };
  const emitWords = (prose: string): void => {
    for (const { 0: word, index } of prose.matchAll(/[\w$\x80-\xff]+|[^\s"'`,;()]/g)) emit(word, at + index);
  };
  const emitString = (content: string, offset: number): void => {
    for (const piece of content.split("\n")) {
      emit(
        STRING + piece.replace(/\r$/, "").replace(/\\(.)/g, (all, one) => (`"'\``.includes(one) ? one : all)),
        offset,
      );
      offset += piece.length + 1;
    }
  };

  /** Emits the string that starts here, if one does, and returns its source. */
  const string = (character: string): string | undefined => {
    const template = isScript && (character === "`" || character === "}") ? here(TEMPLATE_PART) : undefined;
    if (template) {
      if (character === "}") open.pop();
      if (template.endsWith("{")) open.push("$");
      emitString(template.slice(1, -1), at + 1);
      return template;
    }
    const triple = isProse ? undefined : here(TRIPLE_STRING);
    if (triple) {
      // A docstring is prose, which formatters indent and trim.
      if (isPython && startsStatement) {
        emit(STRING, at);
        emitWords(triple);
        emit(STRING, at + triple.length - 1);
      } else emitString(triple.slice(3, -3), at + 3);
      return triple;
    }
    const isApostrophe = previousEnd === at && /\w$/.test(previous) && !BEFORE_STRING.test(previous);
    const isRust = character === "'" && path.endsWith(".rs");
    const pattern = isRust ? RUST_CHARACTER : character === "`" && path.endsWith(".go") ? RAW_STRING : ONE_LINE_STRING;
    const found = isApostrophe ? undefined : here(pattern);
    if (!found) return undefined;
    const isKey =
      isScript && /^[{,;]$/.test(previous) && /^.[\w$]+.\??\s*:/.test(text.slice(at, at + found.length + 4));
    if (isKey) emit(found.slice(1, -1), at);
    else emitString(found.slice(1, -1), at);
    return found;
  };

  while (at < text.length) {
    const character = text.charAt(at);
    if (character <= " ") {
      if (character === "\n" && open.length === 0 && previous !== "\\") startsStatement = true;
      at++;
      continue;
    }
    const remark = character === "#" || character === "/" ? here(comment) : undefined;
    if (remark) {
      emitWords(remark);
      at += remark.length;
      continue;
    }
    if (indentation && (startsStatement || (isPython && previous === ":" && character !== "=" && open.length === 0))) {
      const before = text.slice(text.lastIndexOf("\n", at) + 1, at);
      // The body in `if done: return` is as deep as it would be on a line of its own.
      const depth = indentation(before) + (isPython && BLOCK.test(before) ? 1 : 0);
      if (depth > 0 && (startsStatement || BLOCK.test(before))) emit(INDENT + depth, at);
    }

    const isQuote = `"'\``.includes(character) || (character === "}" && open.at(-1) === "$");
    const mayBePattern = isScript && character === "/" && BEFORE_EXPRESSION.test(previous);
    const pattern = mayBePattern ? here(REGULAR_EXPRESSION) : undefined;
    const literal = isQuote ? string(character) : pattern;
    const source = literal ?? here(WORD) ?? character;
    // A formatter puts a bar before the first member of a union type that it wraps.
    const isLeadingBar =
      isScript && source === "|" && /^(?:[=:(<,[>]|extends|as)$/.test(previous) && text[at + 1] !== "|";
    const isContinuation = source === "\\" && /[\r\n]/.test(text.charAt(at + 1));
    if (pattern) emit(STRING + pattern, at);
    else if (!literal && !isLeadingBar && !isContinuation && !`,;()"'\``.includes(source)) emit(source, at);
    if (!literal && "([{".includes(source)) open.push(source);
    else if (!literal && ")]}".includes(source)) open.pop();
    startsStatement = source === ";" && open.length === 0;
    at += source.length;
    [previous, previousEnd] = [source, at];
  }
}

/** Tells a statement's indentation from what is before it on its line. Its depth counts, and not its width. */
function indentationOf(path: string): ((before: string) => number) | undefined {
  if (MAKEFILE.test(path)) return (before) => (before.startsWith("\t") ? 1 : 0);
  if (!INDENTATION_MATTERS.test(path)) return undefined;
  const widths = [0];
  return (before) => {
    const width = before.length - before.trimStart().length;
    while ((widths.at(-1) ?? 0) > width) widths.pop();
    if (widths.at(-1) !== width) widths.push(width);
    return widths.length - 1;
  };
}
