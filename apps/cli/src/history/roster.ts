import { type Identity, labelOf } from "@abreast/coord";
import type { Event } from "@abreast/events-v3";

/** Who is who at one point in the ledger. Unlike the view, it forgets no session. */
export class Roster {
  readonly sessions: Record<string, Identity> = {};

  readonly label = (id: string): string => labelOf(this, id);

  /** Takes in the next event, and gives its session. */
  learn(event: Event): Identity {
    const id = event.instance_id;
    // An instance id starts with its client, which still tells once the session's start has been pruned.
    this.sessions[id] ??= { id, client: id.replace(/:.*/s, "") };
    const session = this.sessions[id];
    if (event.type === "session.named") session.name = event.name;
    return session;
  }
}
