import type { Whereabouts } from "@abreast/coord";
import { ago, aligned, linesOf, oneLine, plural, quoted, quotedPath } from "./text.ts";

const MOST_RUNS = 20;
const WHOLE = { created: "created it", deleted: "deleted it", mode: "changed its mode", whole: "all of it" };

export function renderWho(found: Whereabouts, now: number): string {
  const { path, holders, authors, reserved_by: reserver, waiting, last_touched: touch } = found;
  const describe = ({ label, standing, task }: Whereabouts["holders"][number]): string =>
    `${oneLine(label)} (${standing}${task ? `, task ${quoted(task)}` : ""})`;
  const here = holders.filter((holder) => holder.here);
  const where = (worktree: string | null): string => (worktree ? `worktree ${quoted(worktree)}` : "the main worktree");
  const writers = here.filter(({ instance_id: id }) => authors.some(({ instance_id }) => instance_id === id));
  const others = new Set(
    authors.flatMap(({ instance_id: id, label }) =>
      here.some(({ instance_id }) => instance_id === id) ? [] : oneLine(label),
    ),
  );
  const state =
    authors.length === 0 ? "no changes" : `changes by ${[...writers.map(describe), ...others].join(" and ")}`;
  return [
    `${quotedPath(path)} has ${state}.`,
    ...aligned(authors.map(authorRow)).map((row) => `  ${row}`),
    ...(reserver ? [`Reserved by ${oneLine(reserver)}.`] : []),
    ...holders
      .filter((holder) => !holder.here)
      .map((holder) => `In ${where(holder.worktree)}, ${describe(holder)} is working on it.`),
    ...(waiting.length > 0 ? [`Waiting for it: ${waiting.map(oneLine).join(", ")}.`] : []),
    touch
      ? `Last touched by ${oneLine(touch.label)}, ${ago(now, Date.parse(touch.time))}.`
      : "No session has touched it.",
  ].join("\n");
}

function authorRow({
  label,
  inferred,
  inherited,
  branch,
  conflict,
  added,
  removed,
  lines,
  file,
}: Whereabouts["authors"][number]): string[] {
  const more = lines.length > MOST_RUNS ? ` and ${plural(lines.length - MOST_RUNS, "more place")}` : "";
  const parts = [
    file && WHOLE[file],
    lines.length > 0 && linesOf(lines.slice(0, MOST_RUNS)) + more,
    branch !== null && `on ${quoted(branch)}`,
    conflict && "in conflict",
  ];
  const mark = inferred ? " (inferred)" : inherited ? " (from before)" : "";
  const size = file === "whole" && added + removed === 0 ? "" : `+${added} -${removed}`;
  return [oneLine(label) + mark, size, parts.filter(Boolean).join(", ")];
}
