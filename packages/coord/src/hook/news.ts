import { withQuote } from "../messages.ts";
import { type PeerTable, peerTable, tableKey } from "../peers.ts";
import { reminderIsDue, ritualFor } from "../ritual.ts";
import type { Signal } from "../signal.ts";
import type { Transaction } from "../transaction.ts";
import type { Notice, Session } from "../view.ts";
import { awaitedNotices } from "../waits.ts";
import { continuesTurn } from "./turns.ts";

/** What a session has not been told yet, of all that this hook could tell it. */
export interface News {
  intro: boolean;
  reminder: boolean;
  /** With no live peer the key is empty, and there is nothing to print. */
  table?: { key: string; peers: PeerTable };
  notices: Notice[];
}

export function newsFor(tx: Transaction, session: Session, signal: Signal): News {
  const { view, now, settings } = tx;
  const news: News = { intro: false, reminder: false, notices: [] };
  // A reply to a subagent's start reaches the subagent, not the session that the signal is from.
  if (signal.carries === "nothing" || signal.kind === "subagent_start" || session.ended) return news;
  const { shown, contextGeneration } = session;
  const starts = signal.kind === "session_start" || signal.kind === "compaction";
  news.intro = starts && !session.parent && shown.introIn !== contextGeneration;
  if (signal.carries === "intro") return news;

  news.notices = [...session.inbox.map((notice) => withQuote(tx, notice)), ...awaitedNotices(tx, session.id)];
  const isPrompt = signal.kind === "prompt" && !continuesTurn(session, signal);
  const compacted = contextGeneration > (shown.tableIn ?? 0);
  // After a compaction in mid-turn, the next prompt would come too late.
  if (!isPrompt && !(compacted && session.turn)) return news;

  news.reminder = !session.parent && reminderIsDue(session) && ritualFor(tx, session) !== "off";
  const key = tableKey(view, session, now, settings.freshnessMs);
  if (key !== (shown.table ?? "") || compacted)
    news.table = { key, peers: peerTable(view, session, now, settings.freshnessMs) };
  return news;
}
