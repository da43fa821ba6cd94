import { MAX_WORDS } from "../limits.ts";
import { UNKNOWN } from "../unknown.ts";

const MAX_BRACED_CHARS = 16_384;
const MAX_SCANNED_CHARS = 1_000_000;

/** Brace expansion of marked text. Bun's own knows neither sequences nor that `{}` and `{a}` are plain text. */
export function expandBraces(marked: string): string[] {
  if (!/(?<!\\)\{/.test(marked)) return [marked];
  if (marked.length > MAX_BRACED_CHARS) return [UNKNOWN];
  const words: string[] = [];
  const pending = [marked];
  let scanned = 0;
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    const expanded = expandOneGroup(word);
    if (expanded) pending.push(...expanded.reverse());
    else words.push(word);
    scanned += word.length;
    if (words.length + pending.length > MAX_WORDS || scanned > MAX_SCANNED_CHARS) return [UNKNOWN];
  }
  return words;
}

function expandOneGroup(word: string): string[] | undefined {
  // For each open brace, where it and its commas are.
  const open: number[][] = [];
  let leftmost: { start: number; end: number; choices: string[] } | undefined;
  for (const { 0: token, index } of word.matchAll(/\\.|[{,}]/gs)) {
    if (token === "{") open.push([index]);
    if (token === ",") open.at(-1)?.push(index);
    const cuts = token === "}" ? open.pop() : undefined;
    const start = cuts?.[0];
    if (!cuts || start === undefined || (leftmost && leftmost.start < start)) continue;
    const pieces = cuts.map((cut, at) => word.slice(cut + 1, cuts[at + 1] ?? index));
    const choices = pieces.length > 1 ? pieces : sequence(word.slice(start + 1, index));
    if (choices) leftmost = { start, end: index + 1, choices };
  }
  const { start, end, choices } = leftmost ?? {};
  return choices?.map((choice) => word.slice(0, start) + choice + word.slice(end));
}

function sequence(text: string): string[] | undefined {
  const match = /^(-?\d+)\.\.(-?\d+)(?:\.\.-?(\d+))?$/.exec(text) ?? /^([a-z])\.\.([a-z])(?:\.\.-?(\d+))?$/i.exec(text);
  if (!match) return undefined;
  const [, first = "", last = "", stride] = match;
  const numeric = /\d/.test(first);
  const [from = 0, to = 0] = [first, last].map((end) => (numeric ? Number(end) : end.charCodeAt(0)));
  const step = (Number(stride) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / step) + 1;
  if (!(length <= MAX_WORDS)) return [UNKNOWN];
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  const spell = (value: number): string => (numeric ? String(value).padStart(width, "0") : String.fromCharCode(value));
  return Array.from({ length }, (_, at) => spell(from + at * step));
}
