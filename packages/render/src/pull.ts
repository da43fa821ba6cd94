import type { Party } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { labelsOf } from "./rejections.ts";
import { oneLine, plural, quoted, quotedPath, quotedPaths } from "./text.ts";

const MOST_CONFLICTS = 20;
const CAUSES = { ignored: "a file that git ignores", staged: "a change that is only in the index" };

export interface PullReport {
  upstream: string;
  tip: string;
  pulled: number;
  replayed: number;
  dropped: number;
  /** The files that upstream changed, and that still have uncommitted changes. */
  carried: string[];
  /** Those who had changes in the files that upstream changed, and have none there now. */
  merged: Party[];
  renamed: { from: string; to: string }[];
  unstaged: { path: string; blob: string }[];
}

export function renderPull(report: PullReport): string {
  const { upstream, tip, pulled, replayed, dropped, carried, merged, renamed, unstaged } = report;
  return [
    `Pulled ${plural(pulled, "commit")} from ${quoted(upstream)}. HEAD is now ${tip.slice(0, 7)}.`,
    replayed > 0 && `Replayed ${plural(replayed, "local commit")} on top.`,
    dropped > 0 && `Dropped ${plural(dropped, "local commit")} whose changes upstream already has.`,
    carried.length > 0 && `Carried the uncommitted changes over in ${quotedPaths(carried, 8)}.`,
    merged.length > 0 &&
      `Upstream has the changes that ${labelsOf(merged)} had in the pulled files, so they are no longer uncommitted.`,
    ...renamed.map(
      ({ from, to }) => `Upstream renamed ${quotedPath(from)}, and its changes are now in ${quotedPath(to)}.`,
    ),
    ...unstaged.map(
      ({ path, blob }) =>
        `An earlier version of ${quotedPath(path)} was staged, and did not apply on upstream's. \`git show ${blob.slice(0, 12)}\` prints it.`,
    ),
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderPullConflicts(
  conflicts: { path: string; cause: Party[] | keyof typeof CAUSES }[],
  { cli }: CommandFormat,
): string {
  const rows = conflicts
    .map(({ path, cause }) => `  ${quotedPath(path)}: ${Array.isArray(cause) ? labelsOf(cause) : CAUSES[cause]}`)
    .sort();
  const has = (test: (cause: unknown) => boolean): boolean => conflicts.some(({ cause }) => test(cause));
  return [
    "Upstream's changes conflict with uncommitted ones. Nothing was changed.",
    ...rows.slice(0, MOST_CONFLICTS),
    rows.length > MOST_CONFLICTS && `  and ${rows.length - MOST_CONFLICTS} more`,
    has(Array.isArray) &&
      `Each author can read its changes with \`${cli} diff -- PATH\`, take them out with \`${cli} discard -- PATH\`, and make them again after the pull. If they are not yours, ask their author or the user.`,
    has((cause) => !Array.isArray(cause)) && "Ask the user what is to become of those that have no author.",
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderCommitConflict(conflict: {
  commit: string;
  subject: string;
  author: string;
  paths: string[];
}): string {
  const { commit, subject, author, paths } = conflict;
  return [
    `The local commit ${commit.slice(0, 7)} ${quoted(subject, 72)} by ${oneLine(author)} conflicts with upstream in ${quotedPaths(paths, 8)}. Nothing was changed.`,
    "Resolving it takes git pull --rebase, which needs everyone's changes to be committed first. Ask the user.",
  ].join("\n");
}
