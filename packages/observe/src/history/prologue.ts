import type { Checkout } from "@abreast/checkout";
import { openStore } from "@abreast/checkout";
import { PERSON } from "@abreast/events-v3";
import { Roster } from "./roster.ts";

/**
 * Where to start reading in order to make sense of the events from `since` on, and who is who at that point. Their
 * names, tasks and requests come earlier, but no earlier than their sessions, so most of a long ledger stays unopened.
 */
export function prologue(checkout: Checkout, since: number | undefined): { from?: number; roster: Roster } {
  if (since === undefined) return { roster: new Roster() };
  const store = openStore(checkout);
  const { sessions } = store.read();
  const met = new Set([PERSON]);
  let from = since;
  for (const { instance_id: id, type } of store.events({ pending: true, since })) {
    if (met.has(id)) continue;
    met.add(id);
    // The view has forgotten it, so there is no telling when it began.
    if (!sessions[id] && type !== "session.started") return { roster: new Roster() };
    from = Math.min(from, sessions[id]?.firstSeenAt ?? since);
  }
  return { from, roster: new Roster(Object.values(sessions).filter(({ firstSeenAt }) => firstSeenAt < from)) };
}
