import type { LockfileProblem } from "@abreast/engine";
import { oneLine, quotedPath } from "../text.ts";
import type { Wording } from "./wording.ts";

export const LOCKFILE_PROBLEMS: Wording<LockfileProblem> = {
  lockfile: (problem) =>
    `${whyNoLockfile(problem)}\nNothing was changed. Mend that, in the manifest if the fault is there, and run this again.`,
};

/** Commands that know whose changes are in the lockfile add that, and their own way forward. */
export function whyNoLockfile(problem: LockfileProblem): string {
  const start = `${quotedPath(problem.path)} cannot be split or merged by line, and could not be made anew`;
  switch (problem.cause) {
    case "unknown_manager":
      return `${start}: Abreast cannot run its package manager.`;
    case "no_manifest":
      return `${start}: there would be no ${quotedPath(problem.manifest)}.`;
    case "not_installed":
      return `${start}: ${problem.program} is not on PATH.`;
    case "failed": {
      const lines = problem.output.split("\n").map((line) => `  ${oneLine(line)}`);
      return [`${start}: ${problem.program} failed.`, ...lines].join("\n");
    }
  }
}
