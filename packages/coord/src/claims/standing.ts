import { authorsOf, type Holding } from "../files.ts";
import { groupOf, inSameGroup, isLive, labelOf, lineage, sessionsCalled } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, Claim, FileRef, View } from "../view.ts";

export type Standing = "live" | "stale" | "ended";

/** A peer that stands in the way, and the files over which it does. */
export interface Conflict {
  holder: string;
  label: string;
  /** What `send` takes to reach it: its name, unless that is shared. */
  address: string;
  task?: string;
  standing: Standing;
  /** Its whole group is between turns, and so can answer nothing. */
  idle: boolean;
  files: FileRef[];
}

export function standingOf({ view, now, settings }: Transaction, author: string, file: FileRef): Standing {
  const session = view.sessions[author];
  if (!session || session.ended) return "ended";
  if (hasCallOn(view, author, file)) return "live";
  if (session.lifecycle === "done") return "ended";
  const live = lineage(view, author).some(
    (id) => view.sessions[id] && isLive(view.sessions[id], now, settings.freshnessMs),
  );
  return live ? "live" : "stale";
}

export function isAuthor(view: View, claim: Claim, session: string): boolean {
  return authorsOf(claim).some((author) => inSameGroup(view, author, session));
}

export function names(call: Call, file: FileRef): boolean {
  return call.worktree === file.worktree && call.paths.includes(file.path);
}

/** Whether anyone in the session's group has a call open that writes the file. */
export function hasCallOn(view: View, session: string, file: FileRef): boolean {
  return Object.values(view.sessions).some(
    (member) => member.calls.some((call) => names(call, file)) && inSameGroup(view, session, member.id),
  );
}

export function conflictsOver(tx: Transaction, contested: readonly { holder: string; file: FileRef }[]): Conflict[] {
  const { view } = tx;
  return [...Map.groupBy(contested, ({ holder }) => holder)].map(([holder, held]) => {
    const files = held.map(({ file }) => file);
    const standings = files.map((file) => standingOf(tx, holder, file));
    const { name, task } = view.sessions[holder] ?? {};
    return {
      holder,
      label: labelOf(view, holder),
      address: name && sessionsCalled(view, name).length === 1 ? name : holder,
      task,
      standing: standings.includes("live") ? "live" : (standings[0] ?? "ended"),
      idle: groupOf(view, holder).every((member) => member.activity === "idle"),
      files,
    };
  });
}

export function conflictsWith(tx: Transaction, held: readonly Holding[]): Conflict[] {
  const contested = held.map(({ file, claim }) => ({ holder: claim.holder, file }));
  return conflictsOver(tx, contested);
}
