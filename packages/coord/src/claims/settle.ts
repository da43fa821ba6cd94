import type { EventOf } from "@abreast/events-v3";
import { fileFields, type Holding, holdings } from "../files.ts";
import type { Moment } from "../moment.ts";
import { isLive, lineage } from "../session.ts";
import type { View } from "../view.ts";
import { review, type Suspect } from "./review.ts";
import { isAuthor, names, standingOf } from "./standing.ts";

/** The call that has just closed. */
export type Closed = Omit<Suspect, "closed">;

/** Brings claims up to date with their files: reports damage, and frees what is no longer uncommitted work. */
export function settle(moment: Moment, held: readonly Holding[], closed?: Closed): void {
  if (held.length === 0) return;
  const open = openSuspects(moment);
  const writing = ({ file, claim }: Holding): boolean =>
    open.some(({ session, call }) => names(call, file) && isAuthor(moment.view, claim, session));
  // What git told this process says nothing of a claim that changed after it began.
  const resting = held.filter((holding) => holding.claim.at <= moment.now && !writing(holding));
  const statusOf = moment.world.tree.statuses(resting.map(({ file }) => file));

  const suspects = closed ? [{ ...closed, closed: true }, ...open] : open;
  for (const holding of resting) {
    const clean = statusOf(holding.file) !== "changed";
    const ending = hasMoved(moment, holding) ? review(moment, holding, clean, suspects) : undefined;
    if (ending || (clean && !isPinned(moment, holding))) free(moment, holding, ending ?? "clean");
  }
}

/** Settles only the claims whose files have changed, so it asks git nothing when none has. */
export function settleChanged(moment: Moment, held: readonly Holding[], closed?: Closed): void {
  const changed = held.filter((holding) => hasMoved(moment, holding));
  settle(moment, changed, closed);
}

/** Settles what a session's status shows, at no more cost than a prompt. */
export function settleFor(moment: Moment, session: string): void {
  settleChanged(moment, heldByLineage(moment.view, session));
  settleIfStirred(moment);
}

/** A subagent watches over its parent's files too, since the parent's hooks are silent while it runs. */
export function heldByLineage(view: View, session: string): Holding[] {
  const ids = lineage(view, session);
  return holdings(view, ({ holder }) => ids.includes(holder));
}

export function settleAll(moment: Moment): void {
  settle(moment, holdings(moment.view));
}

/** Settles all claims, unless nothing that frees one can have happened since the last time. */
export function settleIfStirred(moment: Moment): void {
  const { view, world } = moment;
  if (view.claimsChangedBy === "") return;
  if (world.surveys.isSettled(view)) {
    // These lapse with time alone.
    const asked = holdings(view, (claim) => claim.basis === "asked");
    settle(
      moment,
      asked.filter((holding) => !isPinned(moment, holding)),
    );
  } else {
    world.surveys.settling(view, () => settleAll(moment));
  }
}

export function free(moment: Moment, { file, claim }: Holding, reason: EventOf<"claim.released">["reason"]): void {
  moment.emitClaim(claim.holder, { type: "claim.released", ...fileFields(file), holder: claim.holder, reason });
}

function hasMoved({ world }: Moment, { file, claim }: Holding): boolean {
  return world.tree.stamp(file) !== claim.state.stamp;
}

function isPinned(moment: Moment, { file, claim }: Holding): boolean {
  return claim.basis === "asked" && standingOf(moment, claim.holder, file) === "live";
}

function openSuspects({ view, now, settings }: Moment): Suspect[] {
  return Object.values(view.sessions).flatMap((session) =>
    session.calls
      // A script that a stale session never closed would take the blame for everything after it.
      .filter(
        (call) => call.paths.length > 0 || (call.action === "script" && isLive(session, now, settings.freshnessMs)),
      )
      .map((call) => ({ session: session.id, call, closed: false })),
  );
}
