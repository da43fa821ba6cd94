/**
 * Stands in for text that only running the command would reveal. Being a character, it travels through variables,
 * pipes and nested scripts by itself, and `--message=$(date)` is still seen to be an option. Unicode reserves it
 * for such internal use.
 */
export const UNKNOWN = "\uFFFF";

/** What `$!` stands for: an id that we do not know, of a process that the line itself started. */
export const LAST_JOB = `${UNKNOWN}!`;

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

/** Text that is worked out only if something reads it. */
export type Lazy = () => string;

/** Computes once. Text that depends on itself, as in `cat f > f`, is unknown. */
export function lazy(compute: Lazy): Lazy {
  let text: string | undefined;
  return () => {
    if (text === undefined) {
      text = UNKNOWN;
      text = compute();
    }
    return text;
  };
}
