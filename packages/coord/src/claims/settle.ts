import type { EventOf } from "@abreast/events-v3";
import { fileFields, type Holding, holdings } from "../files.ts";
import { isLive, lineage } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { View } from "../view.ts";
import { review, type Suspect } from "./review.ts";
import { isAuthor, names, standingOf } from "./standing.ts";

/** The call that has just closed. */
export type Closed = Omit<Suspect, "closed">;

/** Brings claims up to date with their files: reports damage, and frees what is no longer uncommitted work. */
export function settle(tx: Transaction, held: readonly Holding[], closed?: Closed): void {
  if (held.length === 0) return;
  const open = openSuspects(tx);
  const writing = ({ file, claim }: Holding): boolean =>
    open.some(({ session, call }) => names(call, file) && isAuthor(tx.view, claim, session));
  // What git told this process says nothing of a claim that changed after it began.
  const resting = held.filter((holding) => holding.claim.at <= tx.now && !writing(holding));
  const statusOf = tx.world.tree.statuses(resting.map(({ file }) => file));

  const suspects = closed ? [{ ...closed, closed: true }, ...open] : open;
  for (const holding of resting) {
    const clean = statusOf(holding.file) !== "changed";
    const ending = hasMoved(tx, holding) ? review(tx, holding, clean, suspects) : undefined;
    if (ending || (clean && !isPinned(tx, holding))) free(tx, holding, ending ?? "clean");
  }
}

/** Settles only the claims whose files have changed, so it asks git nothing when none has. */
export function settleChanged(tx: Transaction, held: readonly Holding[], closed?: Closed): void {
  const changed = held.filter((holding) => hasMoved(tx, holding));
  settle(tx, changed, closed);
}

/** Settles what a session's status shows, at no more cost than a prompt. */
export function settleFor(tx: Transaction, session: string): void {
  settleChanged(tx, heldByLineage(tx.view, session));
  settleIfStirred(tx);
}

/** A subagent watches over its parent's files too, since the parent's hooks are silent while it runs. */
export function heldByLineage(view: View, session: string): Holding[] {
  const ids = lineage(view, session);
  return holdings(view, ({ holder }) => ids.includes(holder));
}

export function settleAll(tx: Transaction): void {
  settle(tx, holdings(tx.view));
}

/** Settles all claims, unless nothing that frees one can have happened since the last time. */
export function settleIfStirred(tx: Transaction): void {
  const { view, world } = tx;
  if (view.claimsChangedBy === "") return;
  if (world.surveys.isSettled(view)) {
    // These lapse with time alone.
    const asked = holdings(view, (claim) => claim.basis === "asked");
    settle(
      tx,
      asked.filter((holding) => !isPinned(tx, holding)),
    );
  } else {
    world.surveys.settling(view, () => settleAll(tx));
  }
}

export function free(tx: Transaction, { file, claim }: Holding, reason: EventOf<"claim.released">["reason"]): void {
  tx.emitClaim(claim.holder, { type: "claim.released", ...fileFields(file), holder: claim.holder, reason });
}

function hasMoved({ world }: Transaction, { file, claim }: Holding): boolean {
  return world.tree.stamp(file) !== claim.state.stamp;
}

function isPinned(tx: Transaction, { file, claim }: Holding): boolean {
  return claim.basis === "asked" && standingOf(tx, claim.holder, file) === "live";
}

function openSuspects({ view, now, settings }: Transaction): Suspect[] {
  return Object.values(view.sessions).flatMap((session) =>
    session.calls
      // A script that a stale session never closed would take the blame for everything after it.
      .filter(
        (call) => call.paths.length > 0 || (call.action === "script" && isLive(session, now, settings.freshnessMs)),
      )
      .map((call) => ({ session: session.id, call, closed: false })),
  );
}
