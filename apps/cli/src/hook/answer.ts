import { relative, resolve } from "node:path";
import {
  type Call,
  type Decision,
  fileKey,
  isFamily,
  labelOf,
  newsFor,
  type PeerChanges,
  peerChangesBehind,
  type Session,
  type Transaction,
} from "@abreast/coord";
import type { Answer, Occasion } from "@abreast/engine";
import { realPath, statOf } from "@abreast/git";
import {
  type Circumstances,
  renderBounce,
  renderContext,
  renderDoubt,
  renderPeerChanges,
  renderRefusal,
} from "@abreast/render";
import { commandFormatFor } from "../output/command-format.ts";

/** Puts a decision, and the session's news, into words. */
export function answer(tx: Transaction, decision: Decision, occasion: Occasion): Answer {
  const { session, refusal, missing } = decision;
  if (!session) return { reply: {} };
  const { access, signal, capabilities, analysis } = occasion;
  const format = commandFormatFor(access.checkout, signal.cwd, signal.client);
  const wantsBox = capabilities.enforces !== "commands";

  // Not every client passes on a context that comes with a refusal, so the news waits for the next hook.
  if (refusal) return { reply: { refusal: renderRefusal(refusal, circumstancesOf(tx, session, occasion), format) } };
  if (missing.length > 0) return { reply: { bounce: renderBounce(missing, wantsBox, format) } };
  if (signal.carries === "nothing") return { reply: {} };

  const news = newsFor(tx, session, signal);
  const asides = analysis?.doubt ? [renderDoubt(analysis.doubt)] : [];
  const peerChanges = peerChangesFor(tx, session, decision.completed, occasion);
  if (peerChanges) asides.push(renderPeerChanges(peerChanges, format));
  const { text, told } = renderContext(news, asides, { label: labelOf(tx.view, session.id), format, wantsBox });
  const shown = {
    notices: told.length > 0 ? [...new Set(told)] : undefined,
    remarks: peerChanges?.keys,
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

function peerChangesFor(
  tx: Transaction,
  session: Session,
  call: Call | undefined,
  { access, signal, output = "" }: Occasion,
): PeerChanges | undefined {
  if (!call?.runsCode || signal.kind !== "tool_result" || signal.call.background) return undefined;
  const { root, name: worktree } = access.checkout.worktree;
  const locate = (written: string): string | undefined => {
    const path = [signal.cwd, root].map((folder) => resolve(folder, written)).find((path) => statOf(path));
    return path && relative(root, realPath(path));
  };
  return peerChangesBehind(tx, session, { outcome: signal.outcome, output, worktree, locate });
}

function circumstancesOf({ view }: Transaction, { id }: Session, { access, plan, analysis }: Occasion): Circumstances {
  const reached = new Set(plan.touches.map(({ file }) => fileKey(file)));
  const all = view.claims
    .of([id])
    .filter(({ claim }) => claim.shares.some((share) => share.id === id && !share.mark && !share.branch))
    .map(({ file }) => file)
    .filter(({ worktree }) => worktree === plan.worktree);
  const files = all.filter((file) => reached.has(fileKey(file)));
  const isOwn = (commit: string): boolean => isFamily(view, view.stashes[commit] ?? "", id);
  const index = plan.stashes.length > 0 ? access.stashes().findIndex(isOwn) : -1;
  return {
    gitVerbs: analysis?.gitVerbs,
    doubt: analysis?.doubt,
    own: { files, isAll: files.length === all.length },
    ownStash: index < 0 ? undefined : `stash@{${index}}`,
  };
}
