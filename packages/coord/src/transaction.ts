import type { Weave } from "@abreast/changes";
import type { Draft, Event, EventBody, Facts, Steps } from "@abreast/events-v3";
import type { CheckoutAccess } from "./access.ts";
import { fileKey } from "./files.ts";
import type { Settings } from "./settings.ts";
import type { View } from "./view.ts";
import type { OpenUpdate } from "./writers.ts";

/** One decision in the making: the view and the time, and the events and steps that it adds. */
export class Transaction {
  /** The weaves that it has read or made, by step. */
  readonly weaves = new Map<string, Weave | undefined>();
  private openUpdates: readonly OpenUpdate[] | undefined;
  private readonly learned = new Map<string, Facts>();

  constructor(
    private readonly draft: Draft<View>,
    readonly access: CheckoutAccess,
    readonly settings: Settings,
    readonly now: number,
  ) {}

  /** It already shows every event emitted so far. */
  get view(): View {
    return this.draft.state;
  }

  /** The commands of ours that are changing files, as they stood when this decision first asked. */
  get updates(): readonly OpenUpdate[] {
    this.openUpdates ??= this.access.updates();
    return this.openUpdates;
  }

  get steps(): Steps {
    return this.draft.steps;
  }

  emit(instanceId: string, body: EventBody, cause?: string): Event {
    const facts = this.learned.get(instanceId);
    this.learned.delete(instanceId);
    const envelope = {
      time: new Date(this.now).toISOString(),
      instance_id: instanceId,
      caused_by: cause ? [cause] : [],
    };
    return this.draft.emit({ ...envelope, ...body, ...(facts && { facts }) });
  }

  /** Emits an event that follows the last one on its file. */
  emitClaim(instanceId: string, body: Extract<EventBody, { type: `claim.${string}` }>): Event {
    return this.emit(instanceId, body, this.view.claims.get(body)?.event ?? this.view.freed[fileKey(body)]);
  }

  /** The facts ride on the session's next event, so that learning them costs no row. */
  learn(instanceId: string, facts: Facts): void {
    this.learned.set(instanceId, { ...this.learned.get(instanceId), ...facts });
  }

  hasUnrecordedFacts(instanceId: string): boolean {
    return this.learned.has(instanceId);
  }
}
