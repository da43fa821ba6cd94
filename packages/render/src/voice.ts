/** How to spell a command so that it works where the reader is. */
export interface Voice {
  /** `agents`, or `bunx --no-install agents`. */
  cli: string;
  /** A path of the checkout as one shell word, from the reader's directory. Undefined if it cannot be shown safely. */
  argument(path: string): string | undefined;
}

/** A command on the first few paths, in backticks. */
export function command(voice: Voice, name: string, paths: readonly string[]): string {
  const words = paths.slice(0, 5).map((path) => voice.argument(path) ?? "PATH");
  return `\`${[voice.cli, name, ...words].join(" ")}\``;
}
