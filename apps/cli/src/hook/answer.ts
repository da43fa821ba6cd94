import type { Checkout, CheckoutWorld } from "@abreast/checkout";
import { stashCommits } from "@abreast/checkout";
import {
  type Capabilities,
  type Decision,
  inSameGroup,
  labelOf,
  newsFor,
  type Objection,
  type Reply,
  type Session,
  type Signal,
  type Transaction,
} from "@abreast/coord";
import type { EventBody } from "@abreast/events-v3";
import type { Analysis } from "@abreast/guard";
import {
  type Alternatives,
  renderBounce,
  renderContext,
  renderRefusal,
  renderRemark,
  renderWarning,
} from "@abreast/render";
import { commandFormatFor } from "../command-format.ts";

interface Occasion {
  checkout: Checkout;
  world: CheckoutWorld;
  signal: Signal;
  capabilities: Capabilities;
  analysis?: Analysis;
}

export interface Answer {
  reply: Reply;
  /** To be recorded once the reply has been written, and not before. */
  shown?: { session: string; body: EventBody };
}

/** Puts a decision, and the session's news, into words. */
export function answer(tx: Transaction, decision: Decision, occasion: Occasion): Answer {
  const { session, refusal, warning, remarks, missing } = decision;
  if (!session) return { reply: {} };
  const { checkout, signal, capabilities } = occasion;
  const format = commandFormatFor(checkout, signal.cwd, signal.client);
  const wantsBox = capabilities.enforces !== "commands";

  // Not every client passes on a context that comes with a refusal, so the news waits for the next hook.
  if (refusal)
    return { reply: { refusal: renderRefusal(refusal, alternativesTo(tx, session, refusal, occasion), format) } };
  if (missing.length > 0) return { reply: { bounce: renderBounce(missing, wantsBox, format) } };
  if (signal.carries === "nothing") return { reply: {} };

  const news = newsFor(tx, session, signal);
  const asides = [...(warning ? [renderWarning(warning)] : []), ...remarks.map(renderRemark)];
  const { text, told } = renderContext(news, asides, { label: labelOf(tx.view, session.id), format, wantsBox });
  const made = remarks.flatMap(({ keys }) => keys);
  const shown = {
    notices: told.length > 0 ? told : undefined,
    remarks: made.length > 0 ? made : undefined,
    table: news.table?.key,
    reminder: news.reminder || undefined,
    intro: news.intro || undefined,
  };
  const isNews = Object.values(shown).some((value) => value !== undefined);
  return {
    reply: { context: text || undefined },
    shown: isNews ? { session: session.id, body: { type: "news.shown", ...shown } } : undefined,
  };
}

function alternativesTo(
  { view }: Transaction,
  session: Session,
  refusal: Objection,
  { checkout }: Occasion,
): Alternatives {
  if (refusal.rule === "stash") {
    const isOwn = (commit: string): boolean => inSameGroup(view, view.stashes[commit] ?? "", session.id);
    const index = stashCommits(checkout).findIndex(isOwn);
    return { ownStash: index < 0 ? undefined : `stash@{${index}}` };
  }
  return {};
}
