import type { EventOf } from "@abreast/events-v3";
import { recordCommits } from "./hazards/commits.ts";
import type { Touch } from "./plan.ts";
import { isOpaque } from "./session.ts";
import type { ReportedCall } from "./signal.ts";
import type { ClosedCall, Transaction } from "./transaction.ts";
import type { Call, FileRef, Session, View } from "./view.ts";

/** A permission dialog can stay open, and some clients never close a call that failed. */
const EXCLUSIVE_MS = 30_000;
const MOST_STASHES = 20;

type Foreseen = Pick<EventOf<"tool.requested">, "worktree" | "paths" | "reads" | "expected" | "crowded">;

export function openCall(tx: Transaction, session: Session, call: ReportedCall, foreseen: Foreseen): Call {
  const opaque = isOpaque(call);
  const { id } = tx.emit(session.id, {
    type: "tool.requested",
    tool_call_id: call.id ?? `${call.commandHash ?? call.tool}-${tx.now.toString(36)}`,
    tool: call.tool,
    action: call.action,
    ...foreseen,
    worktree: foreseen.worktree || undefined,
    paths: unlessEmpty(foreseen.paths),
    reads: unlessEmpty(foreseen.reads),
    command_hash: call.commandHash,
    invokes_cli: call.invokesCli || undefined,
    moves_head: call.movesHead || undefined,
    alias: call.alias || undefined,
    mentions: opaque ? unlessEmpty(call.mentions) : undefined,
    stashes: opaque ? unlessEmpty(newestStashes(tx).map((commit) => commit.slice(0, 8))) : undefined,
    formats: call.formats || undefined,
    runs_code: call.runsCode || undefined,
    commits: call.commits || undefined,
    reflog: call.action === "script" || call.subjects ? tx.access.history.mark(foreseen.worktree ?? "") : undefined,
    subjects: call.subjects,
    detaches: call.detaches || undefined,
  });
  const opened = session.calls.at(-1);
  if (opened?.event !== id) throw new Error(`the call ${id} did not open`);
  return opened;
}

/** What it did to files is recorded when the claims are next brought up to date. */
export function closeCall(
  tx: Transaction,
  session: Session,
  call: Call,
  outcome: ClosedCall["outcome"],
  touches: readonly Touch[] = [],
): void {
  const duration_ms = Math.max(0, tx.now - call.startedAt);
  const body = { type: "tool.completed", tool_call_id: call.id, tool: call.tool, outcome, duration_ms } as const;
  tx.emit(session.id, body, call.event);
  if (outcome !== "refused" && call.reflog !== undefined) {
    recordCommits(tx, call.worktree, { session: session.id, call, abandoned: outcome === "abandoned" });
  }
  if (outcome === "refused" || call.action === "read" || call.action === "delegate") return;
  tx.closedCalls.push({ session: session.id, call, outcome, touches });

  // Nobody saw when an abandoned call really ended, so an entry made since may be anyone's.
  if (!isOpaque(call) || outcome === "abandoned") return;
  const stashes = newestStashes(tx);
  const firstOld = stashes.findIndex((commit) => call.stashes?.includes(commit.slice(0, 8)));
  for (const commit of firstOld < 0 ? stashes : stashes.slice(0, firstOld)) {
    if (!tx.view.stashes[commit]) tx.emit(session.id, { type: "stash.pushed", commit });
  }
}

export function writes(call: Call, file: FileRef): boolean {
  return call.worktree === file.worktree && call.paths.includes(file.path);
}

export function hasLapsed(call: Call, now: number): boolean {
  return Math.abs(now - call.startedAt) > EXCLUSIVE_MS;
}

/** The sessions that have the file to themselves, because a call of theirs is writing it. */
export function writersOf(view: View, file: FileRef, now: number): string[] {
  return Object.values(view.sessions).flatMap(({ id, calls }) =>
    calls.some((call) => writes(call, file) && !hasLapsed(call, now)) ? id : [],
  );
}

/** An edit makes a session that had declared itself done active again. */
export function reactivate(tx: Transaction, id: string): void {
  if (tx.view.sessions[id]?.lifecycle === "done") tx.emit(id, { type: "lifecycle.set", lifecycle: "active" });
}

function newestStashes({ access }: Transaction): string[] {
  return access.stashes().slice(0, MOST_STASHES);
}

function unlessEmpty<T>(list: T[] | undefined): T[] | undefined {
  return list?.length ? list : undefined;
}
