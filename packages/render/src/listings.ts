import type { Overview, Summary } from "@abreast/coord";
import { stateOf } from "./box.ts";
import { amount, type OtherWork, otherWorkLines, stuckOn } from "./progress.ts";
import { ago, aligned, clip, oneLine, quoted, quotedPaths } from "./text.ts";

/** `columns` is the terminal's width, if there is one. */
export function renderList(
  sessions: Summary[],
  rest: OtherWork & Pick<Overview, "time">,
  columns = Number.POSITIVE_INFINITY,
): string {
  const other = otherWorkLines(rest);
  return [...sessionLines(sessions, Date.parse(rest.time)), ...(other.length > 0 ? ["", "OTHER WORK", ...other] : [])]
    .map((line) => clip(line, columns))
    .join("\n");
}

function sessionLines(sessions: Summary[], now: number): string[] {
  if (sessions.length === 0) return ["No sessions."];
  const [header = "", ...lines] = aligned([
    ["SESSION", "CLIENT", "STATE", "SEEN", "CHANGES", "TASK"],
    ...sessions.map((session) => [
      oneLine(session.label),
      session.client,
      stateOf(session) + (session.lifecycle === "active" ? "" : `, ${session.lifecycle}`),
      ago(now, Date.parse(session.heartbeat_at)),
      amount(session.changes),
      session.task ? quoted(session.task) : "",
    ]),
  ]);
  const details = ({ reason, worktree, files, stuck_on }: Summary): string[] =>
    [
      reason && `  reason ${quoted(reason)}`,
      worktree && `  in worktree ${quoted(worktree)}`,
      files.length > 0 && `  edits ${quotedPaths(files, 5)}`,
      stuck_on.length > 0 && `  ${stuckOn(stuck_on)}`,
    ].filter((line) => typeof line === "string");
  return [header, ...sessions.flatMap((session, at) => [lines[at] ?? "", ...details(session)])];
}
