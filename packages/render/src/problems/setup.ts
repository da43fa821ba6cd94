import type { SetupProblem } from "@abreast/engine";
import type { Wording } from "./wording.ts";

/** Each is a line that says what is wrong, and a line that says what to do. `doctor` shows them apart. */
export const SETUP_PROBLEMS: Wording<SetupProblem> = {
  no_checkout: () => "This is not a git checkout.\nChange to one, and run agents init there.",
  private_tree: () => "This is a private tree, which has no sessions.\nUse agents in the checkout itself.",
  not_set_up: () => "Abreast is not set up in this checkout.\nRun agents init.",
  unreadable_file: ({ path, cause }) => `Cannot read ${path}: ${cause}\nMake it a file that you can read.`,
  file_not_utf8: ({ path }) => `${path} is not UTF-8 text.\nSave it as UTF-8.`,
  bad_json: ({ path, line, cause }) => `${path}, line ${line}: not valid JSON (${cause}).\nCorrect that line.`,
  bad_settings: ({ path, faults }) =>
    `${path}: ${faults.join("; ")}.\n` +
    "The settings are coord.freshness_seconds, ritual.mode, guard.mode, guard.claims, guard.shared and run.link, as nested objects.",
  bad_variable: ({ name, value, choices }) => `${name} is "${value}".\nSet it to one of ${choices.join(", ")}.`,
};
