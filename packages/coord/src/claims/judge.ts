import { authorsOf, distinct, fileKey, holdingsOf } from "../files.ts";
import type { Touch } from "../plan.ts";
import { endIfGone } from "../reconciler.ts";
import { inSameGroup, lineage } from "../session.ts";
import { isShared } from "../settings.ts";
import type { Transaction } from "../transaction.ts";
import type { Claim, FileRef } from "../view.ts";
import { serveWaiters } from "./queue.ts";
import { reclaimReturned } from "./returns.ts";
import { settle } from "./settle.ts";
import { type Conflict, conflictsOver, isAuthor, standingOf } from "./standing.ts";

export interface Verdict {
  /** Empty when the call may go ahead. */
  conflicts: Conflict[];
  /** The worst that the call would do to a peer. */
  harm?: Touch;
  /** Files that pass from a stale or ended holder to the caller. */
  takeovers: FileRef[];
  /** Shared files that a peer holds and the caller may touch all the same. */
  shared: Touch[];
}

type Ruling = "pass" | "share" | "take_over" | { refuse: string };

const WORST_FIRST: Touch["kind"][] = ["discard", "delete", "write", "commit", "stage"];

/** Judges a call by the claims on the files that it would touch. */
export function judge(tx: Transaction, actor: string, touches: readonly Touch[]): Verdict {
  const { view } = tx;
  const files = distinct(touches.map(({ file }) => file));
  const ofPeers = () =>
    holdingsOf(view, files).filter(({ claim }) => authorsOf(claim).some((id) => !inSameGroup(view, id, actor)));
  reclaimReturned(tx, ({ file }) => files.some((touched) => fileKey(touched) === fileKey(file)));
  for (const id of new Set(ofPeers().flatMap(({ claim }) => lineage(view, claim.holder)))) endIfGone(tx, id);
  settle(tx, view.waits.length > 0 ? holdingsOf(view, files) : ofPeers());
  serveWaiters(tx, actor, files);

  const refused = new Map<string, { holder: string; file: FileRef }>();
  const verdict: Verdict = { conflicts: [], takeovers: [], shared: [] };
  for (const touch of touches.toSorted((a, b) => WORST_FIRST.indexOf(a.kind) - WORST_FIRST.indexOf(b.kind))) {
    const claim = view.claims[fileKey(touch.file)];
    const ruling = claim ? rule(tx, actor, touch, claim) : "pass";
    if (ruling === "share") verdict.shared.push(touch);
    else if (ruling === "take_over") verdict.takeovers.push(touch.file);
    else if (ruling !== "pass") {
      refused.set(fileKey(touch.file), { holder: ruling.refuse, file: touch.file });
      verdict.harm ??= touch;
    }
  }
  return {
    ...verdict,
    takeovers: distinct(verdict.takeovers),
    conflicts: conflictsOver(tx, [...refused.values()]),
  };
}

/** The design's claim table. */
function rule(tx: Transaction, actor: string, { file, kind, sweep }: Touch, claim: Claim): Ruling {
  const { view, settings } = tx;
  const destroys = kind === "delete" || kind === "discard";
  if (!destroys && isAuthor(view, claim, actor)) return "pass";
  if (!destroys && isShared(settings, file.path)) return "share";

  const peers = authorsOf(claim).filter((author) => !inSameGroup(view, author, actor));
  for (const peer of peers) {
    const standing = standingOf(tx, peer, file);
    const adoptsLeftovers = standing === "ended" && (kind === "stage" || kind === "commit");
    if (standing === "live" || (sweep && !adoptsLeftovers)) return { refuse: peer };
  }
  return sweep || inSameGroup(view, claim.holder, actor) ? "pass" : "take_over";
}

/** Judges a wish to write these files. */
export function judgeWrites(tx: Transaction, actor: string, files: readonly FileRef[]): Verdict {
  const touches = files.map((file): Touch => ({ file, kind: "write", sweep: false }));
  return judge(tx, actor, touches);
}
