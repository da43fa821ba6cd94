import { projection, type View } from "@abreast/coord";
import { type Draft, type EventBody, type EventOf, type Facts, Store } from "@abreast/events-v3";
import type { Checkout } from "./checkout.ts";

const LOCK_WAIT_MS = 10_000;

/** Stores a history with times of the test's choosing, through the real writer, and leaves it drained. */
export function record(checkout: Pick<Checkout, "state">, play: (past: Past) => void): void {
  const store = new Store(checkout.state, projection);
  store.publish((draft) => play(new Past(draft)), { deadline: Date.now() + LOCK_WAIT_MS });
  store.drain(Date.now() + LOCK_WAIT_MS);
}

class Past {
  constructor(private readonly draft: Draft<View>) {}

  /** A session that starts at `time`. One with a parent is a subagent, and has no name. */
  session(id: string, time: string | number, { name = "", parent = "" } = {}): Actor {
    const actor = new Actor(this.draft, id, new Date(time).getTime());
    const client = id.replace(/:.*/, "");
    actor.emit({ type: "session.started", client, source: "startup", ...(parent && { facts: { parent } }) });
    if (name) actor.emit({ type: "session.named", name });
    return actor;
  }
}

interface CallOptions {
  paths?: string[];
  ms?: number;
  outcome?: EventOf<"tool.completed">["outcome"];
  /** The session whose claim refuses the call. */
  heldBy?: string;
}

class Actor {
  private calls = 0;

  constructor(
    private readonly draft: Draft<View>,
    readonly id: string,
    public now: number,
  ) {}

  emit(body: EventBody & { facts?: Facts }, cause?: string): string {
    const time = new Date(this.now).toISOString();
    return this.draft.emit({ time, instance_id: this.id, caused_by: cause ? [cause] : [], ...body }).id;
  }

  turn(task: string, work: () => void): void {
    const started = this.emit({ type: "turn.started" });
    this.emit({ type: "task.set", task });
    work();
    this.emit({ type: "turn.completed", outcome: "completed" }, started);
  }

  call(
    tool: string,
    { paths = [], ms = 0, heldBy, outcome = heldBy ? "refused" : "succeeded" }: CallOptions = {},
  ): void {
    this.calls += 1;
    const call = { tool, tool_call_id: `call-${this.calls}` };
    const request = this.emit({ type: "tool.requested", ...call, action: "other", paths });
    if (heldBy) {
      this.emit({ type: "guard.objected", verdict: "refused", rule: "write", holders: [heldBy], paths }, request);
    }
    this.now += ms;
    this.emit({ type: "tool.completed", ...call, outcome, duration_ms: ms }, request);
  }
}
