import { type Event, type EventOf, PERSON, type Share } from "@abreast/events-v3";
import { turnTaker } from "../change.ts";
import { fileKey, holdersOf } from "../files.ts";
import type { Claim, View } from "../view.ts";
import { setBounded } from "./bounded.ts";
import { noteChange } from "./reads.ts";
import { turnWrote } from "./sessions.ts";

const MOST_FREED = 64;

type ClaimEvent = EventOf<"claim.taken" | "claim.joined" | "claim.left" | "claim.updated" | "claim.released">;
type Described = EventOf<"claim.taken" | "claim.updated">;

export function applyClaim(
  view: View,
  event: ClaimEvent | EventOf<"base.moved" | "work.disturbed" | "work.restored">,
  at: number,
): void {
  if (event.type === "base.moved") {
    for (const { claim } of view.claims.list(
      ({ head, worktree }) => head === event.from && worktree === (event.worktree ?? ""),
    ))
      claim.head = event.to;
    return;
  }
  const claim = view.claims.get(event);
  if (event.type === "work.restored") delete claim?.lost;
  else if (event.type === "work.disturbed") noteLoss(claim, event, at);
  else applyToFile(view, event);
}

/** Whether the event records that its session changed a file. */
export function isWrite(event: Event): event is Described {
  if (event.type === "claim.updated") return event.change === "edit" || event.change === "script";
  return event.type === "claim.taken" && event.basis === "inferred";
}

/** Whether the work is gone, and not merely changed or put somewhere else. */
function isLoss({ how }: Pick<EventOf<"work.disturbed">, "how">): boolean {
  return how === "removed" || how === "reverted" || how === "overwritten";
}

function applyToFile(view: View, event: ClaimEvent): void {
  const { claims, freed, sessions } = view;
  const actor = event.instance_id;
  const key = fileKey(event);
  const before = claims.get(event);
  if (event.type === "claim.taken" || event.type === "claim.updated") noteChange(view, event, before, isWrite(event));

  if (event.type === "claim.taken") {
    const claim = before ?? { holder: actor, taken: event.id, event: event.id, state: event.state, shares: [] };
    delete freed[key];
    claims.add(event, claim);
    take(claim, event);
  } else if (event.type === "claim.released" && !event.kept) {
    claims.delete(event);
    setBounded(freed, key, event.id, MOST_FREED);
  } else if (before) {
    update(before, event);
  }

  if (before) before.event = event.id;
  if (!isWrite(event) || !sessions[actor]) return;
  sessions[actor].edits += 1;
  if (event.turn) turnWrote(turnTaker(view, actor) ?? sessions[actor], event.turn);
}

function take(claim: Claim, event: EventOf<"claim.taken">): void {
  const { instance_id: by, basis, brief } = event;
  if (!event.authors) {
    const others = claim.shares.filter(({ id }) => id !== claim.holder && id !== by);
    claim.shares = basis === "asked" ? others : [wholeShare(by), ...others];
    delete claim.reservation;
  }
  describe(claim, event);
  claim.holder = by;
  claim.taken = event.id;
  claim.pending = event.call && event.authors?.length === 0 ? true : undefined;
  if (basis === "asked") claim.reservation = { by, brief };
}

function update(claim: Claim, event: Exclude<ClaimEvent, { type: "claim.taken" }>): void {
  const actor = event.instance_id;
  switch (event.type) {
    case "claim.joined":
      claim.shares.push(wholeShare(actor));
      break;
    case "claim.left":
      claim.shares = claim.shares.filter(({ id }) => id !== actor);
      break;
    case "claim.released":
      if (claim.reservation?.by === event.holder) delete claim.reservation;
      if (event.reason === "asked" && event.holder !== PERSON)
        claim.released = [...(claim.released ?? []), event.holder];
      break;
    case "claim.updated":
      describe(claim, event);
      delete claim.pending;
      if (!isWrite(event)) break;
      if (!event.authors && !claim.shares.some(({ id }) => id === actor)) claim.shares.push(wholeShare(actor));
      claim.released &&= claim.released.filter((id) => id !== actor);
      if (claim.reservation?.by === actor && (claim.reservation.brief || !event.authors)) delete claim.reservation;
      break;
  }
}

/** An event of the first release names no authors and no record, and so leaves the claim one on the whole file. */
function describe(claim: Claim, { state, authors = claim.shares, record, head, repository }: Described): void {
  Object.assign(claim, { state, shares: authors, record, head, repository });
  claim.released &&= claim.released.filter((id) => holdersOf(claim).includes(id));
}

function noteLoss(claim: Claim | undefined, event: EventOf<"work.disturbed">, at: number): void {
  if (!claim || !isLoss(event) || !event.restorable) return;
  claim.lost = { authors: [...new Set([...(claim.lost?.authors ?? []), event.instance_id])], at };
}

function wholeShare(id: string): Share {
  return { id, added: 0, removed: 0 };
}
