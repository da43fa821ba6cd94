import { messageOf, remedyFor } from "@abreast/checkout";

export interface Problem {
  problem: string;
  remedy: string;
}

/** What one check saw: a line for when all is well, and whatever is not. */
export interface Check {
  name: string;
  summary: string;
  problems: Problem[];
}

export const RUN_INIT = "Run agents init.";

export function problemOf(error: unknown, remedy: string): Problem {
  return { problem: messageOf(error), remedy: remedyFor(error) ?? remedy };
}

export function passed(name: string, summary: string): Check {
  return { name, summary, problems: [] };
}

export function found(name: string, problems: Problem[]): Check {
  return { name, summary: "", problems };
}
