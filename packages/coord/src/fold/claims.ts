import type { Event, EventOf } from "@abreast/events-v3";
import { authorsOf, fileKey } from "../files.ts";
import type { Claim, View } from "../view.ts";
import { setBounded } from "./bounded.ts";

const MOST_FREED = 64;
const MOST_LOSSES = 64;

type ClaimEvent = EventOf<"claim.taken" | "claim.joined" | "claim.left" | "claim.updated" | "claim.released">;

export function applyClaim(view: View, event: ClaimEvent, at: number): void {
  const key = fileKey(event);
  const claim = view.claims[key];
  view.claimsChangedBy = event.id;
  toggleInAuthors(view, key);
  if (claim) Object.assign(claim, { event: event.id, at });

  switch (event.type) {
    case "claim.taken":
      // Deleting first keeps the claims in the order in which they were taken.
      delete view.claims[key];
      delete view.freed[key];
      delete view.losses[key];
      view.claims[key] = takenClaim(event, claim, at);
      break;
    case "claim.joined":
      if (claim) claim.coauthors = [...(claim.coauthors ?? []), event.instance_id];
      break;
    case "claim.left":
      if (claim) claim.coauthors = claim.coauthors?.filter((id) => id !== event.instance_id);
      break;
    case "claim.updated":
      if (claim) update(claim, event);
      break;
    case "claim.released":
      delete view.claims[key];
      setBounded(view.freed, key, event.id, MOST_FREED);
      break;
  }

  toggleInAuthors(view, key);
  const session = view.sessions[event.instance_id];
  if (isWrite(event) && session) session.edits += 1;
}

/** Takes the file out of its authors' hashes, or puts it in. */
function toggleInAuthors({ claims, sessions }: View, key: string): void {
  for (const id of claims[key] ? authorsOf(claims[key]) : []) {
    if (sessions[id]) sessions[id].filesHash ^= Bun.hash.xxHash32(key);
  }
}

export function noteLoss(view: View, event: EventOf<"work.disturbed">, at: number): void {
  const { how, digest, instance_id: holder, path, worktree = "" } = event;
  if (!digest || (how !== "removed" && how !== "reverted")) return;
  setBounded(view.losses, fileKey(event), { file: { worktree, path }, holder, digest, at }, MOST_LOSSES);
}

/** Whether the event records that its session changed a file. */
export function isWrite(event: Event): event is EventOf<"claim.taken" | "claim.updated"> {
  if (event.type === "claim.updated") return event.change === "edit" || event.change === "script";
  return event.type === "claim.taken" && event.basis === "inferred";
}

function takenClaim(event: EventOf<"claim.taken">, before: Claim | undefined, at: number): Claim {
  const coauthors = before?.coauthors?.filter((id) => id !== event.instance_id);
  const taken = { holder: event.instance_id, event: event.id, at, state: event.state, coauthors };
  if (event.basis === "inherited" || event.basis === "returned") {
    return { ...taken, basis: before?.basis ?? "edit" };
  }
  const pending = event.call ? { call: event.call, from: event.from } : undefined;
  return { ...taken, basis: event.basis, pending };
}

function update(claim: Claim, { state, change }: EventOf<"claim.updated">): void {
  claim.state = state;
  if (change === "outside") return;
  delete claim.pending;
  if (change === "edit" || (change === "script" && claim.basis === "asked")) claim.basis = "edit";
}
