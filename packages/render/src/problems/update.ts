import type { UpdateProblem } from "@abreast/engine";
import type { Wording } from "./wording.ts";

export const UPDATE_PROBLEMS: Wording<UpdateProblem> = {
  git_in_progress: ({ command }) =>
    `A git ${command} is in progress, and this command would get mixed up with it. Nothing was changed.\n` +
    "Try again when whoever started it has finished it; git status says what is left.",
};
