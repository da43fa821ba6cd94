import type { Apply } from "./analysis.ts";
import { lines, terminated } from "./call.ts";
import type { WriteManner } from "./files.ts";
import { isKnown } from "./unknown.ts";

/** One file of a patch, with its names as they are written there. A side that is `/dev/null` is undefined. */
export interface DiffedFile {
  from?: string;
  to?: string;
  /** The file moves, and is gone from where it was. */
  renamed?: boolean;
  /** It has a `diff --git` header, so its names start from the repository's root. */
  byGit?: boolean;
  /** The lines of its hunks. */
  hunks: string[];
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

export function readDiff(patch: string): DiffedFile[] {
  const files: DiffedFile[] = [];
  let header: DiffedFile | undefined;
  let [oldLines, newLines] = [0, 0];
  for (const whole of lines(patch)) {
    const line = whole.replace(/\r$/, "");
    const inHunk = (oldLines > 0 || newLines > 0) && /^([ +\\-]|$)/.test(line);
    if (inHunk || /^(@@ |\\)/.test(line)) files.at(-1)?.hunks.push(whole);
    // Inside a hunk, `--- x` is a removed line that began with two dashes.
    if (inHunk) {
      if (!/^[+\\]/.test(line)) oldLines--;
      if (!/^[-\\]/.test(line)) newLines--;
      continue;
    }
    const hunk = HUNK.exec(line);
    [oldLines, newLines] = hunk ? [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)] : [0, 0];
    if (hunk) {
      header = undefined;
    } else if (line.startsWith("diff --git ")) {
      const [, from = "", to = ""] = /^diff --git ("(?:\\.|[^"])*"|.+?) ("?b\/.*|\S+)$/.exec(line.slice(0, 8192)) ?? [];
      header = { from: nameOf(from), to: nameOf(to), byGit: true, hunks: [] };
      files.push(header);
    } else if (line.startsWith("--- ")) {
      if (!header?.byGit) {
        header = { hunks: [] };
        files.push(header);
      }
      header.from = nameOf(line.slice(4));
    } else if (header) {
      if (line.startsWith("+++ ")) header.to = nameOf(line.slice(4));
      if (line.startsWith("rename from ")) header.renamed = true;
      if (line.startsWith("new file mode")) header.from = undefined;
      if (line.startsWith("deleted file mode")) header.to = undefined;
    }
  }
  return files;
}

/** How a patch writes one file. Reversed, it takes out lines that nobody need have looked at, as a whole write does. */
export function mannerOf(
  { hunks, from, to }: DiffedFile,
  options: { reverse: boolean; fuzzFactor: number },
): WriteManner {
  const text = terminated(hunks);
  if (from === undefined || to === undefined) return {};
  if (!isWellFormed(hunks) || !isKnown(text) || text.includes("\uFFFD")) return { how: "in_place" };
  const apply: Apply = (before) => {
    if (!before) return undefined;
    // Loaded here, since few commands need it. Latin-1 keeps every byte.
    const { applyPatch, parsePatch, reversePatch }: typeof import("diff") = require("diff");
    const patch = parsePatch(Buffer.from(text).toString("latin1"));
    const [file] = options.reverse ? reversePatch(patch) : patch;
    const after = file && applyPatch(before.toString("latin1"), file, { fuzzFactor: options.fuzzFactor });
    return typeof after === "string" ? Buffer.from(after, "latin1") : undefined;
  };
  return { how: options.reverse ? undefined : "patch", apply };
}

/** Whether each hunk has the lines that its header counts. Agents that write a patch by hand often miscount. */
function isWellFormed(hunks: readonly string[]): boolean {
  let [oldLines, newLines] = [0, 0];
  for (const line of hunks) {
    if (line.startsWith("@@")) {
      const header = HUNK.exec(line);
      if (!header || oldLines !== 0 || newLines !== 0) return false;
      [oldLines, newLines] = [Number(header[1] ?? 1), Number(header[2] ?? 1)];
    } else {
      if (!/^[+\\]/.test(line)) oldLines--;
      if (!/^[-\\]/.test(line)) newLines--;
    }
  }
  return hunks.length > 0 && oldLines === 0 && newLines === 0;
}

/** The name without its first `count` directories, or without all of them. */
export function stripComponents(name: string, count: number | undefined): string | undefined {
  return (
    name
      .split("/")
      .slice(count ?? -1)
      .join("/") || undefined
  );
}

function nameOf(written: string): string | undefined {
  const [name = ""] = written.split("\t");
  return name === "/dev/null" ? undefined : unquote(name);
}

/** Git quotes an unusual name as C would, with an octal escape for each byte. */
export function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : ({ t: "\t", n: "\n" }[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
