import type { EventOf } from "@abreast/events-v3";
import { distinct, fileFields, fileKey, type Holding, holdings, holdingsOf } from "../files.ts";
import { couldWrite, inSameGroup, isLive } from "../session.ts";
import { ABSENT, type Transaction } from "../transaction.ts";
import type { Call, FileRef, Session } from "../view.ts";
import { reclaimReturned } from "./returns.ts";
import { type Closed, free, settle, settleChanged } from "./settle.ts";
import { hasCallOn, isAuthor } from "./standing.ts";

type Outcome = EventOf<"tool.completed">["outcome"];

/** A script that changes more files than this is a build or a checkout, not someone's edits. */
const MOST_INFERRED = 500;

/** Notes the tree, so that what a script changes can be told from what it found. */
export function beforeScript(tx: Transaction, session: Session, call: Pick<Call, "id" | "worktree">): void {
  const { tree, rescue, surveys } = tx.world;
  const unclaimed = settleWorktree(tx, call.worktree);
  // Held files too: one that is released while the script runs has not been written by it.
  const stampOf = (file: FileRef): string => tx.view.claims[fileKey(file)]?.state.stamp ?? tree.stamp(file);
  const files = tree.uncommitted(call.worktree).map((file) => ({ path: file.path, stamp: stampOf(file) }));
  surveys.take(surveyKey(session, call), files);
  rescue.keepFound(unclaimed.slice(0, MOST_INFERRED));
}

/** Closes a call and accounts for what it did, or failed to do, to files. */
export function closeCall(tx: Transaction, session: Session, call: Call, outcome: Outcome): void {
  const duration_ms = Math.max(0, tx.now - call.startedAt);
  tx.emit(
    session.id,
    { type: "tool.completed", tool_call_id: call.id, tool: call.tool, outcome, duration_ms },
    call.event,
  );

  const files = call.paths.map((path) => ({ worktree: call.worktree, path }));
  // A call can also take over a file that it only stages, or one in a second worktree.
  const taken = couldWrite(call) ? holdings(tx.view, ({ pending }) => pending?.call === call.event) : [];
  const named = holdingsOf(tx.view, distinct([...files, ...taken.map(({ file }) => file)]));
  const isOwn = ({ claim }: Holding): boolean => isAuthor(tx.view, claim, session.id);
  const ofPeers = named.filter((holding) => !isOwn(holding));
  for (const holding of named.filter(isOwn)) afterWrite(tx, session, call, holding, outcome);
  settleChanged(tx, ofPeers, { session: session.id, call });
  const { edits } = session;
  if (call.action === "script" && outcome !== "refused") afterScript(tx, session, call, outcome);
  if (session.edits > edits) reactivate(tx, session);
}

function afterWrite(tx: Transaction, session: Session, call: Call, holding: Holding, outcome: Outcome): void {
  const { view, world } = tx;
  const { file, claim } = holding;
  const fields = fileFields(file);
  if (world.tree.stamp(file) !== claim.state.stamp) {
    // An edit that failed changed nothing, and one that was never closed did not undo the work: something else did.
    const isUndone = (): boolean =>
      world.tree.stamp(file) === ABSENT || world.tree.statuses([file])(file) !== "changed";
    const isInDoubt = call.action === "edit" && outcome !== "succeeded" && claim.pending?.call !== call.event;
    if (isInDoubt && (outcome === "failed" || isUndone())) {
      settle(tx, [holding]);
      return;
    }
    const state = world.rescue.keep(file, "held", session.id);
    tx.emitClaim(session.id, { type: "claim.updated", ...fields, state, change: "edit" });
    return;
  }
  if (claim.pending?.call !== call.event) return;

  const { from } = claim.pending;
  if (outcome === "succeeded" || outcome === "finished" || hasCallOn(view, session.id, file)) {
    tx.emitClaim(session.id, { type: "claim.updated", ...fields, state: claim.state, change: "none" });
  } else if (from) {
    tx.emitClaim(from, { type: "claim.taken", ...fields, basis: "returned", state: claim.state });
  } else {
    free(tx, holding, "unused");
  }
}

function afterScript(tx: Transaction, session: Session, call: Call, outcome: Outcome): void {
  const { view, world } = tx;
  // Nobody saw when an abandoned call really ended, so what changed since may be anyone's.
  const watched = outcome !== "abandoned";
  const unclaimed = settleWorktree(tx, call.worktree, watched ? { session: session.id, call } : undefined);
  const { files, stashes } = world.surveys.changesSince(surveyKey(session, call), unclaimed);
  if (!watched) return;

  for (const commit of stashes) if (!view.stashes[commit]) tx.emit(session.id, { type: "stash.pushed", commit });
  if (files.length === 0 || files.length > MOST_INFERRED || wasOverlapped(tx, session, call)) return;
  for (const file of files) infer(tx, session, file);
}

function infer(tx: Transaction, session: Session, file: FileRef): void {
  const state = tx.world.rescue.keep(file, "held", session.id);
  tx.emitClaim(session.id, { type: "claim.taken", ...fileFields(file), basis: "inferred", state });
}

/** An edit makes a session that had declared itself done active again. */
export function reactivate(tx: Transaction, session: Session | undefined): void {
  if (session?.lifecycle === "done") tx.emit(session.id, { type: "lifecycle.set", lifecycle: "active" });
}

function wasOverlapped({ view, now, settings }: Transaction, session: Session, call: Call): boolean {
  const isWriting = (peer: Session): boolean =>
    isLive(peer, now, settings.freshnessMs) &&
    peer.calls.some((open) => couldWrite(open) && open.worktree === call.worktree);
  const hasWritten = (peer: Session): boolean =>
    peer.wroteAt > call.startedAt && (peer.facts.worktree ?? "") === call.worktree;
  return Object.values(view.sessions).some(
    (peer) => (isWriting(peer) || hasWritten(peer)) && !inSameGroup(view, peer.id, session.id),
  );
}

/** Settles the worktree's claims, and gives the uncommitted files that are then nobody's. */
function settleWorktree(tx: Transaction, worktree: string, closed?: Closed): FileRef[] {
  const { view, world } = tx;
  const held = holdings(view, (_, key) => key.startsWith(`${worktree}/`));
  const list = (): FileRef[] => {
    // First, so that this one listing answers for the claims too.
    const files = world.tree.uncommitted(worktree);
    settle(tx, held, closed);
    return files;
  };
  // That spares the status or the prompt that follows a git of its own.
  const settlesAll = closed && held.length > 0 && held.length === Object.keys(view.claims).length;
  const uncommitted = settlesAll ? world.surveys.settling(view, list) : list();
  reclaimReturned(tx, ({ file }) => file.worktree === worktree);
  return uncommitted.filter((file) => !view.claims[fileKey(file)]);
}

function surveyKey(session: Session, call: Pick<Call, "id">): string {
  return `${session.id} ${call.id}`;
}
