import { clip, pad } from "./text.ts";

/** With its borders a box is 76 columns at most, which leaves room for the indent that clients give a reply. */
const MOST_INSIDE = 72;
const LEAST_INSIDE = 32;
/** With the newline that follows it, a box that is pasted every turn is at most 800 bytes. */
const MOST_BYTES = 799;

interface Look {
  colour: boolean;
  pasted: boolean;
}

export type Row = [label: string, value: (columns: number) => string];

/**
 * Draws a box. Each value is asked for the most that fits its columns.
 * A `pasted` box gets narrower when it has more rows, or characters of several bytes.
 */
export function frame(title: string, rows: Row[], look: Look): string {
  for (let columns = MOST_INSIDE; ; columns -= 2) {
    const box = draw(title, rows, columns, look);
    if (!look.pasted || columns <= LEAST_INSIDE || Buffer.byteLength(Bun.stripANSI(box)) <= MOST_BYTES) return box;
  }
}

function draw(title: string, rows: Row[], mostInside: number, { colour }: Look): string {
  const dim = (text: string): string => (colour ? `\x1b[2m${text}\x1b[22m` : text);
  const bold = (text: string): string => (colour ? `\x1b[1m${text}\x1b[22m` : text);
  const labels = Math.max(...rows.map(([label]) => Bun.stringWidth(label))) + 2;
  const room = mostInside - labels;
  const cells = rows.map(([label, value]) => ({ label: pad(label, labels), value: clip(value(room), room) }));
  const heading = clip(title, mostInside - 2);
  const inside = Math.max(Bun.stringWidth(heading) + 2, ...cells.map(({ value }) => labels + Bun.stringWidth(value)));
  const rule = (columns: number): string => "─".repeat(columns);
  return [
    bold(`┌─ ${heading} ${rule(inside - Bun.stringWidth(heading) - 2)}─┐`),
    ...cells.map(({ label, value }) => `│ ${dim(label)}${pad(value, inside - labels)} │`),
    `└─${rule(inside)}─┘`,
  ].join("\n");
}

/** As many of the items as fit, then what `rest` says of the others. */
export function fitting<T>(
  items: T[],
  columns: number,
  show: (item: T) => string,
  rest: (left: T[]) => string,
): string {
  for (let count = Math.min(items.length, columns); ; count -= 1) {
    const left = items.slice(count);
    const text = [items.slice(0, count).map(show).join(", "), left.length > 0 && rest(left)].filter(Boolean).join(" ");
    if (count === 0 || Bun.stringWidth(text) <= columns) return text;
  }
}
