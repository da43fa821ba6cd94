import { taskShown } from "./claims/authors.ts";
import { pathsByHolder } from "./files.ts";
import { intentOf, isLive, labelOf, parentConflict, sessionLabel } from "./session.ts";
import type { Activity, Lifecycle, Session } from "./view.ts";
import type { Queue } from "./waits.ts";
import {
  type Changes,
  changesByAuthor,
  type Loss,
  lossesOf,
  NO_CHANGES,
  type Obstacle,
  obstaclesOf,
} from "./work/progress.ts";

// These are the JSON that the CLI prints, so a field that has been released stays as it is. Null means unknown or none.

export interface Summary {
  instance_id: string;
  name: string | null;
  /** How it is shown: `agent-` and its name, or its instance id. */
  label: string;
  client: string;
  live: boolean;
  activity: Activity;
  /** The tool that it is using now. */
  tool: string | null;
  lifecycle: Lifecycle;
  reason: string | null;
  task: string | null;
  /** Newest claim first. */
  files: string[];
  changes: Changes;
  stuck_on: Obstacle[];
  worktree: string | null;
  parent: string | null;
  started_at: string;
  heartbeat_at: string;
  ended_at: string | null;
}

export interface Status extends Summary {
  peers: Summary[];
  time: string;
  turn_ms: number | null;
  parent_conflict: { kind: "different_parents" | "cycle"; parents: string[] } | null;
  context: { tokens: number | null; window: number | null; percent: number | null };
  edits: number;
}

export interface Overview {
  /** Every session that has not ended. */
  peers: Summary[];
  /** Ended sessions whose work is still uncommitted. */
  left_behind: Summary[];
  /** The uncommitted work of those who are no session: `person` and `unknown`. */
  other_authors: Pick<Summary, "instance_id" | "label" | "files" | "changes">[];
  losses: Loss[];
  /** The files that hold conflict markers from a pull or a branch, with the labels of those who are to resolve them. */
  conflicts: { path: string; worktree: string | null; authors: string[] }[];
  time: string;
}

/** A session's own fields. Those about its uncommitted work are left empty. */
export function summaryOf(session: Session, live: boolean): Summary {
  return {
    instance_id: session.id,
    name: session.name ?? null,
    label: sessionLabel(session),
    client: session.client,
    live,
    activity: session.activity,
    tool: intentOf(session)?.tool ?? null,
    lifecycle: session.lifecycle,
    reason: session.reason ?? null,
    task: session.task ?? null,
    files: [],
    changes: NO_CHANGES,
    stuck_on: [],
    worktree: session.facts.worktree || null,
    parent: session.parent ?? null,
    started_at: iso(session.startedAt),
    heartbeat_at: iso(session.heartbeatAt),
    ended_at: session.ended ? iso(session.ended.at) : null,
  };
}

/** Every session in the view, ended or not. */
export function summariesOf(queue: Queue): Summary[] {
  const { view, now, settings } = queue;
  const [paths, changes] = [pathsByHolder(view), changesByAuthor(view)];
  return Object.values(view.sessions).map((session) => ({
    ...summaryOf(session, isLive(session, now, settings.freshnessMs)),
    task: taskShown(view, session.id) ?? null,
    files: paths.get(session.id) ?? [],
    changes: changes.get(session.id) ?? NO_CHANGES,
    stuck_on: obstaclesOf(queue, session),
  }));
}

export function statusOf(
  queue: Queue,
  session: Session,
  { tokens, window }: { tokens?: number; window?: number },
): Status {
  const { view, now } = queue;
  const all = summariesOf(queue);
  const own = all.find(({ instance_id }) => instance_id === session.id) ?? summaryOf(session, true);
  const conflict = parentConflict(view, session);
  const parents = [...new Set([session.parent, session.facts.parent])].flatMap((id) => (id ? labelOf(view, id) : []));
  const percent = tokens !== undefined && window ? Math.floor((100 * tokens) / window) : null;
  return {
    ...own,
    peers: all.filter((peer) => peer !== own && !peer.ended_at),
    time: iso(now),
    turn_ms: session.turn ? now - session.turn.startedAt : null,
    parent_conflict: conflict ? { kind: conflict, parents } : null,
    context: { tokens: tokens ?? null, window: window ?? null, percent },
    edits: session.edits,
  };
}

export function overviewOf(queue: Queue): Overview {
  const { view, now } = queue;
  const all = summariesOf(queue);
  const changes = changesByAuthor(view);
  // What is on a branch is shown with that branch.
  const hasOwnWork = (id: string): boolean =>
    changes.has(id) || view.claims.of([id]).some(({ claim }) => claim.reservation?.by === id);
  const others = [...pathsByHolder(view)].filter(([id]) => !view.sessions[id] && hasOwnWork(id));
  return {
    peers: all.filter(({ ended_at }) => !ended_at),
    left_behind: all.filter(({ ended_at, instance_id }) => ended_at && hasOwnWork(instance_id)),
    other_authors: others.map(([id, files]) => ({
      instance_id: id,
      label: labelOf(view, id),
      files,
      changes: changes.get(id) ?? NO_CHANGES,
    })),
    conflicts: view.claims.list().flatMap(({ file, claim }) => {
      const authors = new Set(claim.shares.flatMap(({ id, conflict }) => (conflict ? labelOf(view, id) : [])));
      return authors.size > 0 ? { path: file.path, worktree: file.worktree || null, authors: [...authors] } : [];
    }),
    losses: lossesOf(queue),
    time: iso(now),
  };
}

function iso(ms: number): string {
  return new Date(ms).toISOString();
}
