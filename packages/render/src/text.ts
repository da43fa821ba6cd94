/** Control and format characters can end a line, move the cursor or reverse the text. The joiners only shape it. */
const UNSAFE = /(?:(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])+/gu;
const BOX_DRAWING = /[\u2500-\u257f]/g;

/** Someone else's text as one line that can neither steer a terminal nor draw a box. */
export function oneLine(text: string): string {
  return Bun.stripANSI(text).replace(UNSAFE, " ").replace(BOX_DRAWING, "-").trim();
}

/** Someone else's text, in quotes that it cannot close. */
export function quoted(text: string, mostColumns = Number.POSITIVE_INFINITY): string {
  return JSON.stringify(clip(oneLine(text), mostColumns));
}

export function quotedPath(path: string): string {
  return JSON.stringify(clipStart(oneLine(path), 120));
}

/** The first few paths, quoted, and how many more there are. */
export function quotedPaths(paths: readonly string[], most = 3): string {
  const more = paths.length > most ? ` +${paths.length - most} more` : "";
  return paths.slice(0, most).map(quotedPath).join(", ") + more;
}

export function clip(text: string, columns: number): string {
  return fits(text, columns) ? text : `${take(graphemes(text), columns - 1).join("")}…`;
}

/** Keeps the end, which is the telling part of a path. */
export function clipStart(text: string, columns: number): string {
  if (fits(text, columns)) return text;
  const end = take(graphemes(text).reverse(), columns - 1);
  return `…${end.reverse().join("")}`;
}

export function pad(text: string, columns: number): string {
  return text + " ".repeat(Math.max(0, columns - Bun.stringWidth(text)));
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [minutes, hours, days] = [Math.floor(seconds / 60), Math.floor(seconds / 3600), Math.floor(seconds / 86_400)];
  if (days > 0) return `${days}d ${hours % 24}h`;
  if (hours > 0) return `${hours}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export function bytes(count: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  return `${power === 0 ? count : (count / 1024 ** power).toFixed(1)} ${units[power]}`;
}

/** Rows of cells as lines with aligned columns. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, Bun.stringWidth(cell));
  }
  const line = (row: readonly string[]): string => row.map((cell, at) => pad(cell, widths[at] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd());
}

function fits(text: string, columns: number): boolean {
  return Bun.stringWidth(text) <= columns;
}

function graphemes(text: string): string[] {
  // Loading the segmenter costs a hook more than all its rendering, and plain ASCII has no need of it.
  return /^[ -~]*$/.test(text) ? [...text] : Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

function take(parts: string[], columns: number): string[] {
  let used = 0;
  const firstOver = parts.findIndex((part) => {
    used += Bun.stringWidth(part);
    return used > columns;
  });
  return firstOver < 0 ? parts : parts.slice(0, firstOver);
}

export function quotedFiles(files: readonly { path: string }[], most = 8): string {
  const paths = files.map(({ path }) => path);
  return quotedPaths(paths, most);
}

/** Runs of lines, each as its first and last: "lines 3, 10-12". */
export function linesOf(runs: readonly (readonly [number, number])[]): string {
  const isOne = runs.length === 1 && runs[0]?.[0] === runs[0]?.[1];
  return `${isOne ? "line" : "lines"} ${runs.map(([first, last]) => (last > first ? `${first}-${last}` : first)).join(", ")}`;
}

export function ago(now: number, time: number): string {
  return `${duration(now - time)} ago`;
}
