import { closeCalls, closeTurn, endSession } from "../reconciler.ts";
import { missingSteps, ritualFor } from "../ritual.ts";
import { instanceId, sessionsNotEnded } from "../session.ts";
import type { Capabilities, SignalOf } from "../signal.ts";
import type { Transaction } from "../transaction.ts";
import type { RitualStep, Session } from "../view.ts";
import { arrive, keepAlive } from "./arrival.ts";
import { closeCall, openCall, repeatedCall } from "./tool-calls.ts";

/** Whether the prompt is our own bounce coming back, which continues the turn that it blocked. */
export function continuesTurn(session: Session, prompt: SignalOf<"prompt">): boolean {
  return prompt.followUp === true && session.ritual.bounced;
}

export function startTurn(tx: Transaction, session: Session, prompt: SignalOf<"prompt">): void {
  if (continuesTurn(session, prompt) || (prompt.turn !== undefined && prompt.turn === session.turn?.id)) return;
  endForegroundSubagents(tx, session);
  closeTurn(tx, session, "abandoned");
  tx.emit(session.id, { type: "turn.started", turn_id: prompt.turn, plan_mode: prompt.planMode || undefined });
}

/** Ends the turn, or blocks its end and gives the steps of the ritual that are missing. */
export function stopTurn(
  tx: Transaction,
  session: Session,
  stop: SignalOf<"stop">,
  hook: { capabilities: Capabilities; late: boolean },
): RitualStep[] {
  const alreadyEnded = stop.turn !== undefined && session.pastTurns.includes(stop.turn);
  // Clients do not wait for the hooks of an aborted turn, so one can arrive after the next prompt.
  if (stop.outcome !== "completed" && alreadyEnded && session.turn) return [];

  const missing =
    hook.late || alreadyEnded ? [] : missingSteps(session, stop, ritualFor(tx, session), hook.capabilities);
  if (missing.length > 0) {
    closeCalls(tx, session, "abandoned");
    tx.emit(session.id, { type: "turn.bounced", missing }, session.turn?.event);
    return missing;
  }

  const promptWasMissed = !session.turn && !alreadyEnded && !stop.retry && session.activity !== "idle";
  for (const call of stop.declined ? session.calls.filter(({ asked }) => asked) : [])
    closeCall(tx, session, call, { outcome: "interrupted", wasDeclined: true });
  if (stop.outcome !== "completed") endForegroundSubagents(tx, session);
  closeTurn(tx, session, stop.outcome);
  if (promptWasMissed) tx.emit(session.id, { type: "turn.completed", turn_id: stop.turn, outcome: stop.outcome });
  if (session.activity !== "idle") tx.emit(session.id, { type: "activity.changed", activity: "idle" });
  return [];
}

export function compact(tx: Transaction, session: Session, { phase }: SignalOf<"compaction">): void {
  const reported = session.compactionPhases;
  const isNew = reported.length === 0 || reported.includes(phase);
  const generation = session.contextGeneration + (isNew ? 1 : 0);
  tx.emit(session.id, { type: "context.compacted", phase, generation });
}

export function startSubagent(
  tx: Transaction,
  parent: Session,
  { client, child, call }: SignalOf<"subagent_start">,
): void {
  const { worktree, branch } = parent.facts;
  if (call && !repeatedCall(parent, call)) openCall(tx, parent, call, { worktree });
  if (child) keepAlive(tx, arrive(tx, client, child, { parent: parent.id, worktree, branch }, "subagent"));
}

export function stopSubagent(
  tx: Transaction,
  parent: Session,
  { client, child, call }: SignalOf<"subagent_stop">,
): void {
  const named = child ? tx.view.sessions[instanceId(client, child)] : undefined;
  const open = call && repeatedCall(parent, call);
  if (open) closeCall(tx, parent, open, { outcome: "finished" });

  if (named && !named.ended) {
    if (!named.parent) {
      tx.learn(named.id, { parent: parent.id });
      tx.emit(named.id, { type: "session.heartbeat" });
    }
    endSession(tx, named, "finished");
  } else if (open && !child && !parent.calls.some(({ action }) => action === "delegate")) {
    // The client never says which session the subagent was. A wrong guess is undone by that session's next hook.
    for (const session of sessionsNotEnded(tx.view)) {
      const fits = session.unannounced && session.client === client && session.startedAt >= open.startedAt;
      if (fits && session !== parent && session.calls.length === 0) endSession(tx, session, "finished");
    }
  }
}

/** A subagent that its parent is waiting for dies with the turn, and no hook says so. */
function endForegroundSubagents(tx: Transaction, parent: Session): void {
  const awaited = parent.calls.find(({ action }) => action === "delegate");
  if (!awaited) return;
  for (const child of sessionsNotEnded(tx.view)) {
    const isAwaited = child.parent === parent.id && child.startedAt >= awaited.startedAt && !child.facts.teammate;
    if (isAwaited) endSession(tx, child, "interrupted");
  }
}
