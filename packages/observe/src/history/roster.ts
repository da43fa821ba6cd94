import { type Identity, labelOf } from "@abreast/coord";
import type { Event } from "@abreast/events-v3";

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
