/**
 * A version of a file is encoded as lines, such that changes which have nothing to do with each other fall on
 * different lines, and one mechanism tracks them all. A text file has no NUL, so each mark starts with one.
 *
 * - That the file exists, its mode and whether it ends in a newline are a line each. So is all of a binary file.
 * - An import list is one line, however it is wrapped.
 * - In JSON the last item has a comma too, and a mark on the closing bracket takes it away again. `{}` is two lines.
 */

export type Mode = "100644" | "100755" | "120000";

export interface Version {
  /** The file's bytes, as latin1. */
  text: string;
  mode: Mode;
}

type Attribute = "file" | "mode" | "end" | "whole";

const MOST_BYTES = 1024 * 1024;
const ATTRIBUTE = "\0:";
const WRAP = "\0n";
const NO_COMMA = "\0c";
/** Not latin1, so not in any file. */
const NEWLINE_IN_WHOLE = "\u0100";

const WRAPPED_IMPORT =
  /\n[ \t]*(?:(?:import|export)(?: type)?(?: [\w$]+,)? ?\{[\w$\s,]*\}|from [\w.]+ import ?\([\w\s,]*\))/g;
const BEFORE_COMMENT = /^(?:"(?:\\.|[^"\\])*"|[^"/]|\/(?!\/))*(?=\/\/)/;

export function encode(path: string, version: Version | undefined, whole = false): string {
  if (!version) return "";
  const { text, mode } = version;
  const head = `${ATTRIBUTE}file \n${ATTRIBUTE}mode ${mode}\n`;
  if (whole || mode === "120000" || text.length > MOST_BYTES || text.includes("\0")) {
    return `${head}${ATTRIBUTE}whole ${text.replaceAll("\n", NEWLINE_IN_WHOLE)}\n`;
  }
  const isEnded = text === "" || text.endsWith("\n");
  const ended = isEnded ? text : text + (text.endsWith("\r") || text.includes("\r\n") ? "\r\n" : "\n");
  const end = `${head}${ATTRIBUTE}end ${isEnded ? "newline" : "none"}\n`;
  if (isJson(path)) return end + addLastCommas(ended);
  return (end + ended).replace(WRAPPED_IMPORT, (list) => `\n${list.slice(1).replaceAll("\n", WRAP)}`);
}

export function decode(encoded: string): Version | undefined {
  const values: Partial<Record<Attribute, string>> = {};
  const body = encoded.replace(/\0:(\w+) ([^\n]*)\n/g, (_, name: Attribute, value: string) => {
    values[name] = value;
    return "";
  });
  if (values.file === undefined) return undefined;
  const mode = (values.mode ?? "100644") as Mode;
  if (values.whole !== undefined) return { text: values.whole.replaceAll(NEWLINE_IN_WHOLE, "\n"), mode };
  const text = unwrap(body.includes(NO_COMMA) ? removeLastCommas(body) : body);
  return { text: values.end === "none" ? text.replace(/\r?\n$/, "") : text, mode };
}

export function isJson(path: string): boolean {
  return /\.json[c5]?$/.test(path);
}

export function attributeOf(line: string): Attribute | undefined {
  return line.startsWith(ATTRIBUTE) ? (line.slice(ATTRIBUTE.length, line.indexOf(" ")) as Attribute) : undefined;
}

/** The text as the file has it, but for JSON's last commas. */
export function unwrap(line: string): string {
  return line.replaceAll(WRAP, "\n").replaceAll(NO_COMMA, "");
}

export function wrap(text: string): string {
  return `${text.slice(0, -1).replaceAll("\n", WRAP)}\n`;
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n/g) ?? [];
}

/** How many lines of the file some encoded lines make, given the one that follows them. */
export function heightOf(encoded: string, following = ""): number {
  const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const joined = count(encoded + following, /[{[]\r?\n[ \t]*[}\]]\0c/g);
  return count(encoded, /\n|\0n/g) - count(encoded, /\0:[^\n]*\n/g) - joined;
}

function addLastCommas(text: string): string {
  const opened = text.replace(/^([ \t]*)(.*)(\{\}|\[\])(,?)(\r?\n)/gm, `$1$2$3${NO_COMMA}$4$5`);
  const lines = splitLines(opened.replace(/^([ \t]*)(.*[{[])([}\]]\0c,?)(\r?\n)/gm, "$1$2$4$1$3$4"));
  lines.forEach((line, at) => {
    if (!/^[ \t]*[}\]](?!\0)/.test(line)) return;
    const { index, code, rest } = codeBefore(lines, at);
    if (index < 0 || /[,{[]$/.test(code)) return;
    lines[index] = `${code},${rest}`;
    lines[at] = line.replace(/[}\]]/, `$&${NO_COMMA}`);
  });
  return lines.join("");
}

function removeLastCommas(text: string): string {
  const lines = splitLines(text);
  lines.forEach((line, at) => {
    if (!line.includes(NO_COMMA)) return;
    const { index, code, rest } = codeBefore(lines, at);
    if (code.endsWith(",")) lines[index] = code.slice(0, -1) + rest;
  });
  return lines.join("").replace(/([{[])\r?\n[ \t]*(?=[}\]]\0c)/g, "$1");
}

/** The nearest line above that is more than a comment, split where its code ends. */
function codeBefore(lines: readonly string[], at: number): { index: number; code: string; rest: string } {
  for (let index = at - 1; index >= 0; index--) {
    const line = lines[index] ?? "";
    const code = ((line.includes("//") ? BEFORE_COMMENT.exec(line)?.[0] : undefined) ?? line).trimEnd();
    if (code !== "") return { index, code, rest: line.slice(code.length) };
  }
  return { index: -1, code: "", rest: "" };
}
