import type { FileRef, Summary, Whereabouts } from "@abreast/coord";
import { stateOf } from "./box.ts";
import { aligned, bytes, clip, duration, oneLine, quoted, quotedPath, quotedPaths } from "./text.ts";

/** `columns` is the terminal's width, if there is one. */
export function renderList(sessions: Summary[], now: number, columns = Number.POSITIVE_INFINITY): string {
  if (sessions.length === 0) return "No sessions.";
  const [header = "", ...lines] = aligned([
    ["SESSION", "CLIENT", "STATE", "SEEN", "TASK"],
    ...sessions.map((session) => [
      oneLine(session.label),
      session.client,
      stateOf(session) + (session.lifecycle === "active" ? "" : `, ${session.lifecycle}`),
      ago(now, Date.parse(session.heartbeat_at)),
      session.task ? quoted(session.task) : "",
    ]),
  ]);
  const details = ({ reason, worktree, files }: Summary): string[] =>
    [
      reason && `  reason ${quoted(reason)}`,
      worktree && `  in worktree ${quoted(worktree)}`,
      files.length > 0 && `  holds ${quotedPaths(files, 5)}`,
    ].filter((line) => typeof line === "string");
  return [header, ...sessions.flatMap((session, at) => [lines[at] ?? "", ...details(session)])]
    .map((line) => clip(line, columns))
    .join("\n");
}

export function renderWho({ path, holders, waiting, last_touched: touch }: Whereabouts, now: number): string {
  const describe = ({ label, standing, task }: Whereabouts["holders"][number]): string =>
    `${oneLine(label)} (${standing}${task ? `, task ${quoted(task)}` : ""})`;
  const here = holders.filter((holder) => holder.here);
  const where = (worktree: string | null): string => (worktree ? `worktree ${quoted(worktree)}` : "the main worktree");
  return [
    `${quotedPath(path)} is ${here.length > 0 ? `held by ${here.map(describe).join(" and ")}` : "free"}.`,
    ...holders
      .filter((holder) => !holder.here)
      .map((holder) => `In ${where(holder.worktree)}, ${describe(holder)} holds it.`),
    ...(waiting.length > 0 ? [`Waiting for it: ${waiting.map(oneLine).join(", ")}.`] : []),
    touch
      ? `Last touched by ${oneLine(touch.label)}, ${ago(now, Date.parse(touch.time))}.`
      : "No session has touched it.",
  ].join("\n");
}

interface CopyRow {
  file: FileRef;
  digest: string;
  size: number;
  time: number;
  reason: keyof typeof REASONS;
  owner?: string;
}

const REASONS = {
  held: "as last left",
  lost: "lost",
  discarded: "discarded",
  found: "found uncommitted",
  replaced: "replaced by a restore",
};

export function renderCopies(copies: CopyRow[], now: number): string {
  if (copies.length === 0) return "Nothing to restore: no rescue copy differs from its file.";
  const rows = copies.map(({ file, digest, size, time, reason, owner }) => [
    oneLine(file.worktree ? `${file.path} (worktree ${file.worktree})` : file.path),
    digest.slice(0, 8),
    ago(now, time),
    bytes(size),
    REASONS[reason] + (owner ? `, work of ${oneLine(owner)}` : ""),
  ]);
  return aligned([["FILE", "COPY", "SAVED", "SIZE", "STATE"], ...rows]).join("\n");
}

function ago(now: number, time: number): string {
  return `${duration(now - time)} ago`;
}
