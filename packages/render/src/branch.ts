import type { Notice } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { linesOf, oneLine } from "./text.ts";

/** A command with these words, in backticks. A branch's name may hold `$`, `;` or a quote, and is then quoted for the shell. */
export function spelled({ cli }: CommandFormat, ...words: string[]): string {
  return `\`${[cli, ...words.map(shellWord)].join(" ")}\``;
}

export function shellWord(word: string): string {
  return /^[\w./+@:=-]+$/.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}

export function mergedNotice(
  notice: Extract<Notice, { kind: "merged" }>,
  files: string,
  format: CommandFormat,
): string {
  const { markers, lines, branch } = notice;
  const place = `${files}${lines.length > 0 ? ` (${linesOf(lines)})` : ""}`;
  if (!markers)
    return `other lines were added at the same place as yours in ${place}. Both were kept: check their order.`;
  const then = branch
    ? `, then run ${spelled(format, "branch", "rebase", branch)}`
    : ". Until then that work cannot be committed";
  return `your work has a conflict, and there are conflict markers in ${place}. Edit them away${then}.`;
}
