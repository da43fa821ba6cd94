import { pathsByHolder } from "./files.ts";
import { inSameGroup, isLive, labelOf, sessionsNotEnded } from "./session.ts";
import type { Activity, Lifecycle, Session, View } from "./view.ts";

export interface Peer {
  id: string;
  label: string;
  /** Another live peer has the same name, so the label alone does not say who this is. */
  namesake: boolean;
  client: string;
  worktree: string;
  activity: Activity;
  lifecycle: Lifecycle;
  reason?: string;
  task?: string;
  /** Newest claim first. */
  files: string[];
}

export interface Subtable {
  live: Peer[];
  stale: number;
}

export interface PeerTable {
  others: Subtable;
  group: Subtable;
}

/** A session's peers. Those that hold files come first. */
export function peerTable(view: View, self: Session, now: number, freshnessMs: number): PeerTable {
  const paths = pathsByHolder(view);
  const sessions = sessionsNotEnded(view);
  const live = sessions.filter((session) => isLive(session, now, freshnessMs));
  const byName = Map.groupBy(live, (session) => session.name);
  const table: PeerTable = { others: { live: [], stale: 0 }, group: { live: [], stale: 0 } };

  for (const session of sessions) {
    if (session === self) continue;
    const subtable = inSameGroup(view, self.id, session.id) ? table.group : table.others;
    if (!isLive(session, now, freshnessMs)) {
      subtable.stale += 1;
      continue;
    }
    const { id, name, client, activity, lifecycle, reason, task } = session;
    const namesake = name !== undefined && (byName.get(name)?.length ?? 0) > 1;
    const place = { worktree: session.facts.worktree ?? "", files: paths.get(id) ?? [] };
    subtable.live.push({ id, label: labelOf(view, id), namesake, client, activity, lifecycle, reason, task, ...place });
  }
  for (const { live } of [table.others, table.group])
    live.sort((a, b) => Math.sign(b.files.length) - Math.sign(a.files.length));
  return table;
}

/** Changes only with who is live, their lifecycle and their files. Empty when there is nobody to show. */
export function tableKey(view: View, self: Session, now: number, freshnessMs: number): string {
  const peers = Object.values(view.sessions).filter((peer) => peer !== self && isLive(peer, now, freshnessMs));
  if (peers.length === 0) return "";
  const sums = new Map<string, number>();
  for (const { parties, sum } of view.claims.tallies())
    for (const id of parties) sums.set(id, (sums.get(id) ?? 0) + sum);
  const rows = peers.map(
    ({ id, name, facts, lifecycle }) => `${id} ${name} ${facts.worktree ?? ""} ${lifecycle} ${sums.get(id)}`,
  );
  return Bun.hash(rows.join("\n")).toString(36);
}
