/** With no worktree, the file is in the reader's. */
interface Place {
  path: string;
  worktree?: string;
}

/** How to spell a command so that it works where the reader is. */
export interface CommandFormat {
  /** `agents`, or `bunx --no-install agents`. */
  cli: string;
  /** A path of the checkout as one shell word, from the reader's directory. Undefined if it cannot be shown safely. */
  argument(file: Place): string | undefined;
}

/** A command on the first few paths, in backticks. */
export function command(format: CommandFormat, name: string, files: readonly Place[]): string {
  const words = files.slice(0, 5).map((file) => format.argument(file) ?? "PATH");
  return `\`${[format.cli, name, ...words].join(" ")}\``;
}

const MOST_PATHS = 20;

/** A command that must reach exactly these files: all of them after `--`, or none if that means the same. */
export function commandOn(
  format: CommandFormat,
  name: string,
  files: readonly Place[],
  { orAll = false } = {},
): string {
  const words = files.slice(0, MOST_PATHS + 1).map((file) => format.argument(file));
  const isSpelled = words.length <= MOST_PATHS && words.every(Boolean);
  const paths = isSpelled ? words : orAll ? [] : ["<paths>"];
  return `\`${[format.cli, name, ...(paths.length > 0 ? ["--", ...paths] : [])].join(" ")}\``;
}
