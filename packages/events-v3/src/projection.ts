import type { Event, NewEvent } from "./event.ts";

/** A fold of events. The state is plain JSON, and `apply` changes it in place. */
export interface Projection<S> {
  /** Raise it when the state's shape or `apply` changes: a snapshot of another version is not used. */
  version: number;
  initial(): S;
  apply(state: S, event: Event): void;
}

export interface Draft<S> {
  readonly state: S;
  /** Gives the event its id and applies it to `state` at once. */
  emit(event: NewEvent): Event;
}
