import type { Event, NewEvent } from "./event.ts";
import { laterId, nextId } from "./ids.ts";
import type { Fold, SnapshotLoader } from "./snapshots.ts";
import type { StepLog, Steps } from "./step-log.ts";

/** What a decision works on: the state, and a way to add events to it. */
export interface Draft<S> {
  readonly state: S;
  /** Gives the event its id and applies it to `state` at once. */
  emit(event: NewEvent): Event;
  /** Those that it adds are durable before its events are written. */
  readonly steps: Steps;
}

/** The events decided on top of one fold, until they are taken to be written. */
export class Batch<S> implements Draft<S> {
  readonly state: S;
  #events: string[] = [];
  #intake: string | undefined;

  /** `intake` is the spooled entry that the events come from. Their ids follow its id, which bounds a search for it. */
  constructor(
    private readonly snapshots: SnapshotLoader<S>,
    readonly fold: Fold<S>,
    readonly steps: StepLog,
    intake?: string,
  ) {
    this.state = fold.state;
    this.#intake = intake;
    fold.lastId = laterId(fold.lastId, intake ?? "");
  }

  readonly emit = ({ type, time, instance_id, caused_by, ...fields }: NewEvent): Event => {
    const json = JSON.stringify({ id: nextId(this.fold.lastId), type, time, instance_id, caused_by, ...fields });
    this.#events.push(json);
    // The projection gets what a replay would give it, and shares no object with the caller.
    this.snapshots.apply(this.fold, JSON.parse(json));
    return JSON.parse(json);
  };

  get isEmpty(): boolean {
    return this.#events.length === 0;
  }

  /** As JSON. The last of the first events taken names the intake entry. */
  take(): string[] {
    const events = this.#events.splice(0);
    const last = events.at(-1);
    if (last && this.#intake) {
      events[events.length - 1] = JSON.stringify({ ...JSON.parse(last), intake: this.#intake });
      this.#intake = undefined;
    }
    return events;
  }
}
