import type { CommandFormat } from "../command-format.ts";

/** What went wrong and what to do about it. The exit code is 1 unless it says otherwise. */
export interface Explanation {
  text: string;
  exitCode?: 2 | 126 | 127;
}

/** The words for each problem of one area, by its `why`. */
export type Wording<Problem extends { why: string }> = {
  [Why in Problem["why"]]: (problem: Problem & { why: Why }, format: CommandFormat) => string | Explanation;
};
