import type { Event, Projection } from "@abreast/events-v3";
import type { Session, View } from "../view.ts";
import { setBounded } from "./bounded.ts";
import { applyClaim, noteLoss } from "./claims.ts";
import { markShown, postNotices } from "./notices.ts";
import {
  beat,
  contextCompacted,
  isHeartbeat,
  learn,
  sessionEnded,
  sessionInherited,
  sessionStarted,
  toolCompleted,
  toolRequested,
  turnCompleted,
  turnStarted,
} from "./sessions.ts";

const MOST_STASHES = 64;

/** The view as a fold of events. Raise `version` with any change to the fold: it voids the stored snapshots. */
export const projection: Projection<View> = {
  version: 2,
  initial: () => ({
    sessions: {},
    claims: {},
    freed: {},
    losses: {},
    waits: [],
    stashes: {},
    heardFrom: {},
    claimsChangedBy: "",
  }),
  apply,
};

/** The time before which no event bears on a session that has not ended, or on a claim. */
export function oldestNeeded(view: View): number {
  const holders = new Set(Object.values(view.claims).map((claim) => claim.holder));
  const needed = Object.values(view.sessions).filter((session) => !session.ended || holders.has(session.id));
  return needed.reduce((oldest, session) => Math.min(oldest, session.firstSeenAt), Number.POSITIVE_INFINITY);
}

function apply(view: View, event: Event): void {
  const at = Date.parse(event.time);
  postNotices(view, event);

  switch (event.type) {
    case "session.started":
      sessionStarted(view, event, at);
      break;
    case "claim.taken":
    case "claim.joined":
    case "claim.left":
    case "claim.updated":
    case "claim.released":
      applyClaim(view, event, at);
      break;
    case "work.disturbed":
      noteLoss(view, event, at);
      break;
    case "stash.pushed":
      setBounded(view.stashes, event.commit, event.instance_id, MOST_STASHES);
      break;
    case "wait.started":
      view.waits.push({
        event: event.id,
        session: event.instance_id,
        files: event.paths.map((path) => ({ worktree: event.worktree ?? "", path })),
        until: Date.parse(event.until),
        process: event.process,
      });
      break;
    case "wait.ended":
      view.waits = view.waits.filter((wait) => !event.caused_by.includes(wait.event));
      break;
  }

  // A person has no session, and one whose start was pruned or lost has none until its next hook.
  const session = view.sessions[event.instance_id];
  if (!session) return;
  if (event.facts) learn(session, event.facts);
  if (isHeartbeat(event)) beat(view, session, at);
  applyToSession(view, session, event, at);
}

function applyToSession(view: View, session: Session, event: Event, at: number): void {
  switch (event.type) {
    case "session.named":
      session.name = event.name;
      break;
    case "session.inherited":
      sessionInherited(view, session, event.from);
      break;
    case "session.ended":
      sessionEnded(view, session, event.reason, at);
      break;
    case "activity.changed":
      session.activity = event.activity;
      break;
    case "context.compacted":
      contextCompacted(session, event);
      break;
    case "turn.started":
      turnStarted(session, event, at);
      break;
    case "turn.bounced":
      session.ritual.bounced = true;
      session.bouncedSinceReminder = true;
      break;
    case "turn.completed":
      turnCompleted(session, event);
      break;
    case "tool.requested":
      toolRequested(session, event, at);
      break;
    case "tool.completed":
      toolCompleted(session, event, at);
      break;
    case "task.set":
      session.task = event.task;
      session.ritual.taskSet = true;
      break;
    case "lifecycle.set":
      session.lifecycle = event.lifecycle;
      session.reason = event.reason;
      break;
    case "status.shown":
      session.ritual.statusShown = true;
      break;
    case "news.shown":
      markShown(session, event);
      break;
  }
}
