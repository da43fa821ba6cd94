import type { Changes, Loss, Obstacle, Overview } from "@abreast/coord";
import { aligned, oneLine, plural, quotedPath, quotedPaths } from "./text.ts";

/** The uncommitted work that no running session answers for, and the work that is lost. */
export type OtherWork = Pick<Overview, "left_behind" | "other_authors" | "losses">;

const MOST_LOSSES = 5;

/** As in "2 files +14 -3". Empty when there are none. */
export function amount({ files, added, removed }: Changes): string {
  if (files === 0) return "";
  return plural(files, "file") + (added + removed > 0 ? ` +${added} -${removed}` : "");
}

export function stuckOn(obstacles: Obstacle[]): string {
  const labels = obstacles.map(({ label }) => oneLine(label)).join(", ");
  const files = quotedPaths([...new Set(obstacles.flatMap((obstacle) => obstacle.files))], 2);
  return `${obstacles[0]?.reason === "waiting" ? "waits for" : "refused because of"} ${labels}${files && `: ${files}`}`;
}

/** A line for each of the latest losses, then the way back. */
export function lossLines(losses: Loss[]): string[] {
  if (losses.length === 0) return [];
  const lines = losses.slice(0, MOST_LOSSES).map(({ path, worktree, authors }) => {
    const where = quotedPath(path) + (worktree ? ` in worktree ${quotedPath(worktree)}` : "");
    return `${where}, work of ${authors.map(oneLine).join(" and ")}`;
  });
  const more = losses.length > MOST_LOSSES ? `+${losses.length - MOST_LOSSES} more; ` : "";
  return [...lines, `${more}see agents restore`];
}

/** A line for each author, then for each loss. */
export function otherWorkLines({ left_behind, other_authors, losses }: OtherWork): string[] {
  const authors = [...left_behind.map((ended) => ({ ...ended, label: `${ended.label} (ended)` })), ...other_authors];
  return [
    ...aligned(authors.map(({ label, changes, files }) => [oneLine(label), amount(changes), quotedPaths(files)])),
    ...lossLines(losses).map((line, at, { length }) => (at < length - 1 ? `Lost: ${line}` : `      ${line}`)),
  ];
}
