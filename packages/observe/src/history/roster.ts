import { type Identity, labelOf } from "@abreast/coord";
import { openStore } from "@abreast/engine";
import { type Event, PERSON } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";

interface Member extends Identity {
  parent?: string;
}

/** Who is who at one point in the ledger. Unlike the view, it forgets no session. */
export class Roster {
  readonly sessions: Record<string, Member> = {};

  readonly label = (id: string): string => labelOf(this, id);

  /** `known` are the sessions from before the first event that it will be shown. */
  constructor(known: Member[] = []) {
    for (const { id, client, name, parent } of known) this.sessions[id] = { id, client, name, parent };
  }

  /** Takes in the next event, and gives its session. */
  learn(event: Event): Member {
    const session = this.member(event.instance_id);
    if (event.type === "session.named") session.name = event.name;
    session.parent ??= event.facts?.parent;
    return session;
  }

  member(id: string): Member {
    // An instance id starts with its client, which still tells once the session's start has been pruned.
    this.sessions[id] ??= { id, client: id.replace(/:.*/s, "") };
    return this.sessions[id];
  }
}

/**
 * Where to start reading to explain the events from `since` on, and who is who at that point. Names and tasks are set
 * before `since`, but never before their session began, so most of a long ledger need not be opened.
 */
export function replayStart(checkout: Checkout, since: number | undefined): { from?: number; roster: Roster } {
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
