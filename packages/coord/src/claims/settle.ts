import type { EventOf } from "@abreast/events-v3";
import { fileFields, type Holding, holdings } from "../files.ts";
import { ABSENT, type Moment } from "../moment.ts";
import { inSameGroup, isLive } from "../session.ts";
import type { Call, FileRef } from "../view.ts";
import { isAuthor, names, standingOf } from "./standing.ts";

/** A call that could explain a change: one that is open, or the one that has just closed. */
export interface Suspect {
  session: string;
  call: Call;
}

type Disturbance = EventOf<"work.disturbed">["how"];

/** Brings claims up to date with their files: reports damage, and frees what is no longer uncommitted work. */
export function settle(moment: Moment, held: readonly Holding[], closed?: Suspect): void {
  if (held.length === 0) return;
  const open = openSuspects(moment);
  const writing = ({ file, claim }: Holding): boolean =>
    open.some(({ session, call }) => names(call, file) && isAuthor(moment.view, claim, session));
  // What git told this process says nothing of a claim that changed after it began.
  const resting = held.filter((holding) => holding.claim.at <= moment.now && !writing(holding));
  const statusOf = moment.world.statuses(resting.map(({ file }) => file));

  for (const holding of resting) {
    const clean = statusOf(holding.file) !== "changed";
    const suspects = closed ? [closed, ...open] : open;
    if (hasMoved(moment, holding) && review(moment, holding, clean, suspects, closed) === "ended") continue;
    if (clean && !isPinned(moment, holding)) free(moment, holding, "clean");
  }
}

/** Settles only the claims whose files have changed, so it asks git nothing when none has. */
export function settleChanged(moment: Moment, held: readonly Holding[], closed?: Suspect): void {
  const changed = held.filter((holding) => hasMoved(moment, holding));
  settle(moment, changed, closed);
}

export function settleAll(moment: Moment): void {
  settle(moment, holdings(moment.view));
}

/** Settles all claims, unless nothing that frees one can have happened since the last time. */
export function settleIfStirred(moment: Moment): void {
  const { view, world } = moment;
  if (Object.keys(view.claims).length === 0) return;
  if (world.isSettled(view)) {
    // These lapse with time alone.
    const asked = holdings(view, (claim) => claim.basis === "asked");
    settle(
      moment,
      asked.filter((holding) => !isPinned(moment, holding)),
    );
  } else {
    settleAll(moment);
    world.noteSettled(view);
  }
}

export function free(moment: Moment, { file, claim }: Holding, reason: EventOf<"claim.released">["reason"]): void {
  moment.emitClaim(claim.holder, { type: "claim.released", ...fileFields(file), holder: claim.holder, reason });
}

function hasMoved({ world }: Moment, { file, claim }: Holding): boolean {
  return world.stamp(file) !== claim.state.stamp;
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
      .map((call) => ({ session: session.id, call })),
  );
}

/** Works out what happened to a file that is not as its holder left it, and tells whom it concerns. */
function review(
  moment: Moment,
  holding: Holding,
  clean: boolean,
  all: Suspect[],
  closed?: Suspect,
): "ended" | "stands" {
  const { view, world } = moment;
  const { file, claim } = holding;
  const before = claim.state;
  const state = world.state(file);
  const update = (change: EventOf<"claim.updated">["change"]): "stands" => {
    moment.emitClaim(claim.holder, { type: "claim.updated", ...fileFields(file), state, change });
    return "stands";
  };
  const end = (reason: "clean" | "disowned"): "ended" => {
    free(moment, holding, reason);
    return "ended";
  };

  if (state.digest !== undefined && state.digest === before.digest) return update("none");
  const hasWork = claim.basis !== "asked";
  const commit = hasWork ? world.committed(file, before) : undefined;
  if (commit === "same") return end("clean");

  const suspects = all.filter(({ call }) => couldReach(call, file));
  const own = suspects.filter(({ session }) => isAuthor(view, claim, session));
  const loss = hasWork && !commit ? lossOf(state.stamp, clean) : undefined;
  // A script that deletes its own session's file means to. One that reverts it seldom does.
  if (own.length > 0 && (!loss || (loss === "removed" && !clean))) {
    if (!closed || !own.includes(closed)) return clean && hasWork ? end("clean") : "stands";
    if (!clean) world.keep(file, "held", closed.session);
    return update(clean ? "outside" : "script");
  }

  const by = own.length === 0 ? soleGroup(moment, suspects) : undefined;
  if (claim.basis === "inferred" && !loss && !by) return end("disowned");

  const how = loss ?? (by && hasWork && !commit ? "overwritten" : "changed");
  if (!clean) world.keep(file, "found");
  const restorable = how !== "changed" && before.digest !== undefined && world.markLost(file, before.digest);
  const blame = how === "changed" ? undefined : by;
  moment.emit(claim.holder, { type: "work.disturbed", ...fileFields(file), how, by: blame, restorable });
  return update("outside");
}

function lossOf(stamp: string, clean: boolean): Disturbance | undefined {
  if (stamp === ABSENT) return "removed";
  return clean ? "reverted" : undefined;
}

function couldReach(call: Call, file: FileRef): boolean {
  return names(call, file) || (call.action === "script" && call.worktree === file.worktree);
}

function soleGroup({ view }: Moment, suspects: Suspect[]): string | undefined {
  const first = suspects[0]?.session;
  return first && suspects.every(({ session }) => inSameGroup(view, first, session)) ? first : undefined;
}
