import { type Outcome, opaque, type Table } from "../call.ts";
import { Options } from "../options.ts";
import { discard, type GitCall, type Subcommand } from "./invocation.ts";
import { isOn } from "./repository.ts";
import { resetMerge } from "./reset.ts";
import { isTracked } from "./status.ts";

/** Commands that bring in other commits. They refuse to run over uncommitted work, except in the forms found here. */
export const INTEGRATIONS: Table<Subcommand> = { "merge rebase pull cherry-pick revert am": integrate };

const SPEC = `autostash abort skip continue quit|edit-todo|show-current-patch|idle r|rebase=? m|message= F= s|strategy=
  X|strategy-option= x|exec= onto= autosquash`;

/** What marks each operation as under way. */
const STATES: Readonly<Record<string, string[]>> = {
  merge: ["MERGE_HEAD"],
  rebase: ["rebase-merge", "rebase-apply"],
  "cherry-pick": ["CHERRY_PICK_HEAD", "sequencer"],
  revert: ["REVERT_HEAD", "sequencer"],
  am: ["rebase-apply"],
};

function integrate(git: GitCall): Outcome {
  const { repository, subcommand } = git;
  // `rebase -m` takes no message.
  const options = new Options(git.args, subcommand === "rebase" ? SPEC.replace("m|message=", "") : SPEC);
  const underWay = options.has("abort", "skip", "continue") && repository.isIn(...(STATES[subcommand] ?? []));
  if (options.has("abort", "skip")) {
    if (underWay && subcommand === "rebase") discard(git, repository.changes().filter(isTracked));
    else if (underWay) resetMerge(git);
  } else if (options.has("continue")) {
    // It commits whatever is staged.
    const staged = underWay ? repository.changes().filter((change) => change.staged) : [];
    for (const { path, named = false } of staged) repository.record("commit", path, named);
  } else if (!options.has("idle") && (options.setting("autostash") ?? stashesByConfig(git, options))) {
    for (const { path } of repository.changes().filter(isTracked)) repository.record("discard", path, false);
  }
  return opaque(git);
}

function stashesByConfig({ repository, subcommand }: GitCall, options: Options): boolean {
  if (subcommand === "merge" || subcommand === "rebase") return isOn(repository.config(`${subcommand}.autoStash`));
  if (subcommand !== "pull") return false;
  const rebases =
    options.setting("rebase") === undefined
      ? isOn(repository.config("pull.rebase"))
      : options.has("rebase") && isOn(options.value("rebase") ?? "true");
  return isOn(
    repository.config("pull.autoStash") ?? repository.config(rebases ? "rebase.autoStash" : "merge.autoStash"),
  );
}
