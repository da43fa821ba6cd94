import { attributeOf, unwrap } from "./encoding.ts";

const INDENTATION_MATTERS = /\.(pyi?|ya?ml|mk|coffee|sass|pug|haml|nim|hs|elm|fsx?|gd)$|(^|\/)(GNUm|M|m)akefile$/;
const STYLE = /[ \t\r\n'"`,;]+/g;

/** Blank lines and bare punctuation are alike everywhere, so that they match proves nothing. */
export function isTelling(line: string): boolean {
  return /[\w\x80-\xff]/.test(unwrap(line));
}

export function withoutCr(line: string): string {
  return line.includes("\r") ? line.replace(/\r(?=\n|\0n)/g, "") : line;
}

export function withoutStyle(line: string): string {
  return attributeOf(line) === "whole" ? line : unwrap(line).replace(STYLE, "");
}

function wordsOf(text: string): string[] {
  return unwrap(text).match(/[\w\x80-\xff]+/g) ?? [];
}

/** Whether at least half of the old text's words are in the new one. */
export function resembles(old: string, next: string): boolean {
  const words = wordsOf(old);
  const known = new Set(wordsOf(next));
  return words.length > 0 && words.filter((word) => known.has(word)).length * 2 >= words.length;
}

export function differsInStyleAlone(path: string, old: readonly string[], next: readonly string[]): boolean {
  const content = (lines: readonly string[]): string[] => lines.filter((line) => attributeOf(line) !== "end");
  const [before, after] = [content(old), content(next)];
  if (before.map(withoutStyle).join("") !== after.map(withoutStyle).join("")) return false;
  return !INDENTATION_MATTERS.test(path) || indentsOf(before) === indentsOf(after);
}

/** Where each statement starts, and how far in. A line that goes on within brackets may be indented at will. */
function indentsOf(lines: readonly string[]): string {
  const indents: string[] = [];
  let offset = 0;
  let depth = 0;
  for (const line of lines) {
    const { length } = withoutStyle(line);
    if (length > 0 && depth <= 0) indents.push(`${offset}${/^[ \t]*/.exec(line)?.[0]}`);
    offset += length;
    depth = Math.max(0, depth + depthOf(line));
  }
  return indents.join();
}

/** How many more brackets the text opens than it closes. */
export function depthOf(text: string): number {
  const code = text.replace(/"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*/g, "");
  return (code.match(/[{[(]/g)?.length ?? 0) - (code.match(/[}\])]/g)?.length ?? 0);
}
