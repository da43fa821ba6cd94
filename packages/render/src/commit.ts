import type { Party } from "@abreast/coord";
import { type CommandFormat, commandOn } from "./command-format.ts";
import { labelsOf } from "./rejections.ts";
import { plural, quoted, quotedPaths } from "./text.ts";

const MOST_PATHS = 8;

interface Leftovers {
  authors: Party[];
  /** The files with changes of `unknown`'s. */
  unknown: string[];
  /** The files that a branch changes, and the working tree no longer does. */
  kept: string[];
}

export interface CommitReport extends Leftovers {
  id: string;
  subject: string;
  /** Undefined while HEAD is detached. */
  branch: string | undefined;
  movedHead: boolean;
  paths: string[];
  inferred: string[];
  /** The files that a hook changed. */
  rewritten: string[];
}

export function renderCommit(report: CommitReport, format: CommandFormat): string {
  const { id, subject, branch, movedHead, authors, paths, inferred, rewritten } = report;
  const follows = movedHead ? "in the commit and in the working tree" : "in the commit, and not in the working tree";
  return [
    `Committed ${id.slice(0, 7)} on ${branch ? quoted(branch) : "a detached HEAD"}: ${quoted(subject, 72)}`,
    `It has the changes of ${labelsOf(authors)} in ${plural(paths.length, "file")}: ${listed(paths)}.`,
    inferred.length > 0 && `Included by inference, as changed while a command ran: ${listed(inferred)}.`,
    rewritten.length > 0 && `The pre-commit hook changed ${listed(rewritten)}, ${follows}.`,
    !movedHead &&
      `The changes stay in the working tree too, until the branch is merged and \`${format.cli} pull\` is run.`,
    ...leftovers(report, format),
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderNothingToCommit(
  facts: Leftovers & { branch: string | undefined; hasPaths: boolean },
  format: CommandFormat,
): string {
  const changes = `changes of ${labelsOf(facts.authors)}${facts.hasPaths ? " in those paths" : ""}`;
  const opening = facts.branch
    ? `There is nothing new to commit: the branch ${quoted(facts.branch)} lacks no ${changes}.`
    : `There is nothing to commit: the working tree has no ${changes}.`;
  return [opening, ...leftovers(facts, format)].join("\n");
}

function leftovers({ authors, unknown, kept }: Leftovers, format: CommandFormat): string[] {
  const diff = commandOn(
    format,
    "diff unknown",
    unknown.map((path) => ({ path })),
    { orAll: true },
  );
  const mayBeTheirs = unknown.length > 0 && authors.some(({ presence }) => presence !== "person");
  return [
    mayBeTheirs &&
      `Left out, since we do not know who made them: changes in ${listed(unknown)}. ${diff} shows them. If they belong with these, name unknown and their paths in a commit.`,
    kept.length > 0 &&
      `The branch keeps its changes to ${listed(kept)}, which the working tree no longer has. To take one back, name that file after --.`,
  ].filter((line) => line !== false);
}

function listed(paths: string[]): string {
  return quotedPaths(paths, MOST_PATHS);
}
