import { attributeOf, unwrap } from "./encoding.ts";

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

/** Whether at least this part of the old text's words is in the new one. */
export function resembles(old: string, next: string, part = 0.5): boolean {
  return hasPartOf(wordsOf(old), wordsOf(next), part);
}

/** As `resembles`, but signs count too, so that `total();` is like `sum();`. */
export function isAlike(old: string, next: string): boolean {
  const piecesOf = (text: string): string[] => unwrap(text).match(/[\w\x80-\xff]+|\S/g) ?? [""];
  return hasPartOf(piecesOf(old), piecesOf(next), 0.5);
}

function hasPartOf(words: readonly string[], others: readonly string[], part: number): boolean {
  const known = new Set(others);
  return words.length > 0 && words.filter((word) => known.has(word)).length >= words.length * part;
}

/** How many more brackets the text opens than it closes. `#fff` and `this.#count` start no comment. */
export function depthOf(text: string): number {
  const code = text.replace(/"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<!\S)# .*/g, "");
  return (code.match(/[{[(]/g)?.length ?? 0) - (code.match(/[}\])]/g)?.length ?? 0);
}
