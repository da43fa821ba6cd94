import type { UpdateProblem } from "@abreast/engine";
import { quoted, quotedPath, quotedPaths } from "../text.ts";
import type { Wording } from "./wording.ts";

export const UPDATE_PROBLEMS: Wording<UpdateProblem> = {
  git_in_progress: ({ command }) =>
    `A git ${command} is in progress, and this command would get mixed up with it. Nothing was changed.\n` +
    "Try again when whoever started it has finished it; git status says what is left.",
  git_read_only: ({ folder }) =>
    `${quotedPath(folder)} is read-only here, so git cannot write to it. Nothing was changed.\n` +
    "Ask for permission to run this command outside the sandbox, or ask the person to run it.",
  not_private: ({ path }) => `${quotedPath(path)} is not yours alone.\nAsk the person to delete it, and try again.`,
  queue_stuck: () =>
    "Another agents command that changes this worktree has not finished. Nothing was changed.\nTry again when it has.",
  kept_changing: () => "HEAD, the index or the files kept changing meanwhile. Nothing was changed.\nTry again.",
  ref_moved: ({ ref }) => `${quoted(ref)} was moved meanwhile. Nothing was changed.\nRun the command again.`,
  refs_refused: ({ output }) => `Git could not move the branch. Nothing was changed.\n${output}`.trim(),
  index_locked: ({ path, ms }) =>
    `Another git command has held ${quotedPath(path)} for ${ms / 1000} s. Nothing was changed.\n` +
    "Try again when it has finished. If the file stays, ask the person: a git that crashed may have left it.",
  index_unmerged: ({ paths }) =>
    `Git has an unresolved conflict in ${quotedPaths(paths, 8)}. Nothing was changed.\n` +
    "Try again when whoever caused it has resolved it; git status says what is left.",
  checkout_failed: ({ stderr }) => `Git cannot check the new files out. Nothing was changed.\n${stderr}`,
  place_taken: ({ path, obstacle }) =>
    `${quotedPath(path)} cannot be written while ${quotedPath(obstacle)} is in its way. Nothing was changed.\n` +
    "Move what is in the way if it is yours. Otherwise ask its author or the person.",
  name_not_utf8: ({ path }) =>
    `The name of ${quotedPath(path)} is not UTF-8. Nothing was changed.\nIf the command takes paths, name the others after --. Otherwise ask the person.`,
  too_large_to_keep: ({ path }) =>
    `${quotedPath(path)} is too large to keep a copy of. Nothing was changed.\nIf the command takes paths, name the others after --. Otherwise ask the person.`,
};
