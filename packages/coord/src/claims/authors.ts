import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { taskOf } from "../change.ts";
import { isLive, labelOf, lineage, sessionsCalled } from "../session.ts";
import type { Settings } from "../settings.ts";
import type { Claim, Named, Presence, View } from "../view.ts";
import type { OpenUpdate } from "../writers.ts";

/** How a session stands while it has neither ended, said that it is done, nor released the file. */
export const UNFINISHED: readonly Presence[] = ["working", "idle", "stale"];

/** All that a question about the view needs. */
export interface Situation {
  view: View;
  now: number;
  settings: Settings;
  updates?: readonly OpenUpdate[];
}

export interface Party extends Named {
  id: string;
  /** What a command takes to name it: its name, unless that is shared. */
  address: string;
}

export function presenceOf({ view, now, settings }: Situation, id: string, claim?: Claim): Presence {
  if (id === PERSON || id === UNKNOWN) return id;
  const session = view.sessions[id];
  if (!session || session.ended) return "ended";
  if (session.lifecycle === "done") return "done";
  if (claim?.released?.includes(id)) return "released";
  const isHeard = lineage(view, id).some(
    (member) => view.sessions[member] && isLive(view.sessions[member], now, settings.freshnessMs),
  );
  if (!isHeard) return "stale";
  return session.activity === "idle" ? "idle" : "working";
}

export function isPresent(presence: Presence): boolean {
  return presence === "working" || presence === "idle";
}

export function partyOf(situation: Situation, id: string, claim?: Claim): Party {
  const { view } = situation;
  const name = view.sessions[id]?.name;
  const task = taskShown(view, id, claim);
  const address = name && sessionsCalled(view, name).length === 1 ? name : id;
  return { id, label: labelOf(view, id), address, task, presence: presenceOf(situation, id, claim) };
}

/** Who has reserved the file, unless that has lapsed. A session's lasts while it is live, and a brief one for its turn. */
export function reserverOf(situation: Situation, { reservation }: Claim): string | undefined {
  if (!reservation) return undefined;
  const presence = presenceOf(situation, reservation.by);
  const holds = presence === PERSON || presence === "working" || (presence === "idle" && !reservation.brief);
  return holds ? reservation.by : undefined;
}

/** What a session is working on or, once it has ended, the tasks under which it wrote what it has left: in one file, or in all. */
export function taskShown(view: View, id: string, claim?: Claim): string | undefined {
  const session = view.sessions[id];
  if (!session?.ended) return session?.task;
  const claims = claim ? [claim] : view.claims.of([id]).map((held) => held.claim);
  const shares = claims.flatMap(({ shares }) => shares.filter((share) => share.id === id && (claim || !share.branch)));
  const turns = [...new Set(shares.flatMap(({ turns = [] }) => turns))].sort();
  if (turns.length === 0) return session.task;
  return [...new Set(turns.flatMap((turn) => taskOf(view, { owner: id, turn }) ?? []))].join("; ") || undefined;
}
