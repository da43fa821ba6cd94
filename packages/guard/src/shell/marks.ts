// A word on its way to being split and globbed is "marked" text: a backslash protects the character after it.

/** Where an expansion splits the word. */
export const SPLIT = "\uFFFE";
/** Keeps a word that is empty but was quoted. */
export const KEEP = "\uFDD0";

export function protect(text: string): string {
  return text.replace(/[\\*?[\]{},()|]/g, "\\$&");
}

/** The result of an unquoted expansion may still glob, but its braces are only text. */
export function protectBraces(text: string): string {
  return text.replace(/[\\{},]/g, "\\$&");
}

export function unmark(marked: string): string {
  return marked.replace(/\\(.)/gs, "$1").replaceAll(KEEP, "").replaceAll(SPLIT, " ");
}
