import type { Conflict, Objection, Rejection, Remark, Touch, WaitProgress } from "@abreast/coord";
import { type CommandFormat, command } from "./command-format.ts";
import { cycleOf } from "./notices.ts";
import { oneLine, quoted, quotedPaths } from "./text.ts";

const MOST_HOLDERS = 5;
const MOST_IN_COMMAND = 4000;

const VERB: Record<Touch["kind"], string> = {
  write: "change",
  delete: "remove",
  discard: "discard",
  stage: "stage or unstage",
  commit: "commit",
};

/** What the refused agent could do in place of its call. */
export interface Alternatives {
  /** Its command, limited to its own files. */
  narrowed?: string;
  /** The name of its own newest stash entry. */
  ownStash?: string;
}

export function renderRefusal(objection: Objection, alternatives: Alternatives, format: CommandFormat): string {
  if (objection.rule === "stash") {
    const own = alternatives.ownStash
      ? `Your own entry is ${alternatives.ownStash}.`
      : "You have no entry of your own.";
    return `Abreast refused this: ${stashOf(objection)} ${own} Ask the user if you need the other one.`;
  }
  const { harm, conflicts } = objection;
  const narrowed =
    alternatives.narrowed && alternatives.narrowed.length <= MOST_IN_COMMAND ? alternatives.narrowed : undefined;
  return [
    `Abreast refused this: it would ${VERB[harm.kind]} another agent's uncommitted work.`,
    ...holders(conflicts),
    ...(narrowed ? [`Limited to your own files, this is safe: \`${narrowed}\``] : []),
    nextSteps(conflicts, format, narrowed !== undefined),
  ].join("\n");
}

/** For a call that passes although it would have been refused. */
export function renderWarning(objection: Objection): string {
  if (objection.rule === "stash") return `Abreast warning: ${stashOf(objection)}`;
  const opening = `Abreast warning: this may ${VERB[objection.harm.kind]} another agent's uncommitted work. Keep their changes.`;
  return [opening, ...holders(objection.conflicts)].join("\n");
}

export function renderPastLimit(limit: "length" | "depth"): string {
  const excess = limit === "length" ? "longer than 1 MiB" : "nested more than 64 levels deep";
  return `Abreast: this command is ${excess}, past the limit of what is checked against other agents' files.`;
}

export function renderRemark({ kind, conflict }: Pick<Remark, "kind" | "conflict">): string {
  const files = quotedPaths(pathsOf(conflict), 5);
  const holder = whoIs(conflict);
  switch (kind) {
    case "took_over":
      return `Abreast: you took over ${files} from ${holder}. Its uncommitted changes are there; keep them unless told otherwise.`;
    case "shared":
      return `Abreast: ${files} is shared, and ${holder} has uncommitted changes there too. Keep them.`;
    case "other_worktree":
      return `Abreast: ${holder} is changing ${files} in another worktree. Expect a merge conflict.`;
  }
}

export function renderRejection(rejection: Rejection, format: CommandFormat): string {
  switch (rejection.why) {
    case "held":
      return [...holders(rejection.conflicts), nextSteps(rejection.conflicts, format, false)].join("\n");
    case "not_yours":
      return [
        ...holders(rejection.conflicts),
        "Nothing was released. To release another's claim, name it with --from.",
      ].join("\n");
    case "not_stale":
      return [
        ...holders(rejection.conflicts),
        "Only a person may release the claims of a live session. Ask it, or the user.",
      ].join("\n");
    case "inbox_full":
      return `${oneLine(rejection.label)} has too many unread messages. Wait until it has had a turn.`;
    case "ended":
      return `${oneLine(rejection.label)} has ended, and would never read the message.`;
  }
}

export function renderWait(progress: Exclude<WaitProgress, { state: "claimed" }>, format: CommandFormat): string {
  const held = holders(progress.conflicts);
  if (progress.state === "yielded") {
    const advice = `You came last, so please yield: commit your files or run \`${format.cli} release\`, then wait again.`;
    return [cycleOf(progress.cycle), ...held, advice].join("\n");
  }
  const queue = progress.ahead.length > 0 ? [`Ahead of you: ${progress.ahead.map(oneLine).join(", ")}.`] : [];
  const opening = {
    waiting: "Waiting.",
    timed_out: "Timed out. Work on something else, wait again, or ask the user.",
    holder_idle:
      "The holder is idle, and cannot answer before its next prompt. Work on something else, or ask the user.",
  };
  return [opening[progress.state], ...held, ...queue].join("\n");
}

function holders(conflicts: readonly Conflict[]): string[] {
  const lines = conflicts
    .slice(0, MOST_HOLDERS)
    .map((conflict) => `${whoIs(conflict)} holds ${quotedPaths(pathsOf(conflict), 8)}.`);
  return conflicts.length > MOST_HOLDERS ? [...lines, `+${conflicts.length - MOST_HOLDERS} more holders.`] : lines;
}

function whoIs({ label, task, standing }: Pick<Conflict, "label" | "task" | "standing">): string {
  const details = [standing !== "live" && standing, task && `task ${quoted(task)}`].filter(Boolean);
  return details.length > 0 ? `${oneLine(label)} (${details.join(", ")})` : oneLine(label);
}

function nextSteps(conflicts: readonly Conflict[], format: CommandFormat, hasAlternative: boolean): string {
  const opening = hasAlternative
    ? "If you need theirs too,"
    : "Leave that alone and work on other files. If you need it,";
  const live = conflicts.find(({ standing }) => standing === "live");
  if (!live) return `${opening} ask the user.`;
  const wait = command(format, "wait", live.files);
  const name = live.address;
  const send = `\`${format.cli} send ${/^[\p{L}\p{N}._:-]+$/u.test(name) ? name : "NAME"} "<message>"\``;
  return `${opening} run ${wait}, or ${send}, or ask the user.`;
}

function stashOf({ label, task }: Extract<Objection, { rule: "stash" }>): string {
  return `that stash entry holds the work of ${whoIs({ label, task, standing: "live" })}.`;
}

function pathsOf({ files }: Conflict): string[] {
  return files.map(({ path }) => path);
}
