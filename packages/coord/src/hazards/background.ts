import type { ReportedCall, SignalOf } from "../signal.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, Session } from "../view.ts";

/** Records that a call which has returned left a command running. `opened` is the call as it was requested. */
export function noteBackground(
  tx: Transaction,
  session: Session,
  opened: Call | undefined,
  result: ReportedCall,
): void {
  const started = { type: "background.started", worktree: (opened ?? session.facts).worktree || undefined } as const;
  if (result.background) tx.emit(session.id, { ...started, listed: true });
  if (opened?.detaches) tx.emit(session.id, started);
}

/** What a client does not list, such as a command after `&`, is presumed to run until the session ends. */
export function noteBackgroundTasks(tx: Transaction, session: Session, { backgroundTasks }: SignalOf<"stop">): void {
  const hasListed = session.background.some(({ listed }) => listed);
  if (hasListed && backgroundTasks === 0) tx.emit(session.id, { type: "background.ended" });
}
