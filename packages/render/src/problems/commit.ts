import type { CommitProblem } from "@abreast/engine";
import type { Wording } from "./wording.ts";

export const COMMIT_PROBLEMS: Wording<CommitProblem> = {
  empty_message: () => ({ text: "The commit message is empty. Nothing was committed.", exitCode: 2 }),
};
