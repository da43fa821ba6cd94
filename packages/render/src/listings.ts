import type { FileRef, Summary } from "@abreast/coord";
import { stateOf } from "./box.ts";
import { ago, aligned, bytes, clip, oneLine, quoted, quotedPaths } from "./text.ts";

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
      files.length > 0 && `  edits ${quotedPaths(files, 5)}`,
    ].filter((line) => typeof line === "string");
  return [header, ...sessions.flatMap((session, at) => [lines[at] ?? "", ...details(session)])]
    .map((line) => clip(line, columns))
    .join("\n");
}

interface CopyRow {
  file: FileRef;
  /** Left out for a loss that has no copy, such as that of a deletion. */
  digest?: string;
  size?: number;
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
    digest?.slice(0, 8) ?? "-",
    ago(now, time),
    size === undefined ? "-" : bytes(size),
    REASONS[reason] + (owner ? `, work of ${oneLine(owner)}` : ""),
  ]);
  return aligned([["FILE", "COPY", "SAVED", "SIZE", "STATE"], ...rows]).join("\n");
}
