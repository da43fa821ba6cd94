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
  const isFree = authors.length === 0 && !reserver;
  const state =
    here.length > 0 ? `held by ${here.map(describe).join(" and ")}` : isFree ? "free" : "held by no session";
  return [
    `${quotedPath(path)} is ${state}.`,
    ...aligned(authors.map(authorRow)).map((row) => `  ${row}`),
    ...(reserver ? [`Reserved by ${oneLine(reserver)}.`] : []),
    ...holders
      .filter((holder) => !holder.here)
      .map((holder) => `In ${where(holder.worktree)}, ${describe(holder)} holds it.`),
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
  added,
  removed,
  lines,
  file,
}: Whereabouts["authors"][number]): string[] {
  const more = lines.length > MOST_RUNS ? ` and ${plural(lines.length - MOST_RUNS, "more place")}` : "";
  const parts = [file && WHOLE[file], lines.length > 0 && linesOf(lines.slice(0, MOST_RUNS)) + more];
  const mark = inferred ? " (inferred)" : inherited ? " (from before)" : "";
  const size = file === "whole" && added + removed === 0 ? "" : `+${added} -${removed}`;
  return [oneLine(label) + mark, size, parts.filter(Boolean).join(", ")];
}
