import type { Changes, Loss, Obstacle, Overview } from "@abreast/coord";
import type { branchesAsJson } from "./branch.ts";
import { aligned, oneLine, plural, quoted, quotedPath, quotedPaths } from "./text.ts";

/** The applied branches, as the JSON has them. */
export interface WithBranches {
  branches: ReturnType<typeof branchesAsJson>;
}

/** The work that is on branches, that no running session answers for, or that is lost. */
export type OtherWork = Pick<Overview, "left_behind" | "other_authors" | "losses"> & WithBranches;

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

/** As in `"coupons" pushed, by agent-fox, 2 files`. */
export function describeBranch({ name, state, authors, files }: WithBranches["branches"][number]): string {
  return `${quoted(name)} ${state}, by ${authors.map(oneLine).join(" and ")}, ${plural(files.length, "file")}`;
}

/** A line for each author, branch and loss. */
export function otherWorkLines({ left_behind, other_authors, losses, branches }: OtherWork): string[] {
  const authors = [...left_behind.map((ended) => ({ ...ended, label: `${ended.label} (ended)` })), ...other_authors];
  return [
    ...aligned(authors.map(({ label, changes, files }) => [oneLine(label), amount(changes), quotedPaths(files)])),
    ...branches.map((branch) => `Branch ${describeBranch(branch)}`),
    ...lossLines(losses).map((line, at, { length }) => (at < length - 1 ? `Lost: ${line}` : `      ${line}`)),
  ];
}
