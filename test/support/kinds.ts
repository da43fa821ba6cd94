import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Machine } from "./machine.ts";

const newGit = process.env.ABREAST_TEST_GIT;
if (!newGit) console.warn("Reftable repositories are not tested: set ABREAST_TEST_GIT to a git of 2.45 or later.");

/** The kinds of repository that users have: flags for `git init`, settings, and the working files' line ends. */
export const KINDS = {
  ...(newGit && { reftable: { init: ["--ref-format=reftable"] } }),
  "SHA-256": { init: ["--object-format=sha256"] },
  "packed refs and no reflog": { config: { "core.logAllRefUpdates": "false" } },
  "line-end conversion": { config: { "core.autocrlf": "true" }, eol: "\r\n" },
  "a clean filter": {
    config: { "filter.case.clean": "sed s/return/RETURN/", "filter.case.smudge": "sed s/RETURN/return/" },
  },
};

export function useNewerGit(machine: Machine): Machine {
  if (!newGit) return machine;
  rmSync(join(machine.bin, "git"));
  symlinkSync(newGit, join(machine.bin, "git"));
  return machine;
}
