import type { BranchProblem } from "@abreast/engine";
import { quoted } from "../text.ts";
import type { Wording } from "./wording.ts";

export const BRANCH_PROBLEMS: Wording<BranchProblem> = {
  bad_branch_name: ({ name }) => ({ text: `${quoted(name)} is not a name that a branch can have.`, exitCode: 2 }),
};
