import type { Draft, Event, EventBody, Facts, FileState, Process } from "@abreast/events-v3";
import { fileKey } from "./files.ts";
import type { Settings } from "./settings.ts";
import type { FileRef, View } from "./view.ts";

export const ABSENT = "absent";

/** What a decision may ask of the checkout and the machine. Asking twice is cheap, and does nothing twice. */
export interface World {
  tree: {
    /** Changes whenever the file does. `ABSENT` when there is none. */
    stamp(file: FileRef): string;
    state(file: FileRef): FileState;
    /** Asks git about all the files at once. Unless asked `withIgnored`, it may call an ignored file clean. */
    statuses(
      files: readonly FileRef[],
      options?: { withIgnored: boolean },
    ): (file: FileRef) => "clean" | "changed" | "ignored";
    uncommitted(worktree: string): FileRef[];
    /** The versions of the file that were committed since a `reflog` mark: digests, or `ABSENT` for a deletion. */
    committed(file: FileRef, since: number): string[];
  };
  rescue: {
    /** Keeps a copy of the file as it is now. `owner` is the session whose work it is, if known. */
    keep(file: FileRef, reason: "held" | "found" | "discarded", owner?: string): FileState;
    /** Keeps those of the files that have changed since it last kept them, as `found`. */
    keepFound(files: readonly FileRef[]): void;
    /** Whether a holder once left the file in this version. */
    isHeld(file: FileRef, digest: string): boolean;
    /** Marks a copy as the one to bring back. False if there is no such copy. */
    markLost(file: FileRef, digest: string): boolean;
  };
  surveys: {
    /** Notes the stash, and the uncommitted files' stamps, before a script runs. */
    take(call: string, files: readonly { path: string; stamp: string }[]): void;
    /** The stash entries, and those of the files, that are new or changed since that survey. */
    changesSince(call: string, unclaimed: readonly FileRef[]): { files: FileRef[]; stashes: string[] };
    /** Whether nothing has happened in git, or to a claim, since all claims were last settled. */
    isSettled(view: View): boolean;
    /** Runs `settle`, which settles all claims, and notes that it has. */
    settling<T>(view: View, settle: () => T): T;
  };
  /** False only when the process is known to be gone. */
  mayBeRunning(process: Process): boolean;
}

/** One decision in the making: the view, the time, and the means to add to the ledger. */
export class Transaction {
  private readonly learned = new Map<string, Facts>();

  constructor(
    private readonly draft: Draft<View>,
    readonly world: World,
    readonly settings: Settings,
    readonly now: number,
  ) {}

  /** It already shows every event emitted so far. */
  get view(): View {
    return this.draft.state;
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
    const key = fileKey(body);
    return this.emit(instanceId, body, this.view.claims[key]?.event ?? this.view.freed[key]);
  }

  /** The facts ride on the session's next event, so that learning them costs no row. */
  learn(instanceId: string, facts: Facts): void {
    this.learned.set(instanceId, { ...this.learned.get(instanceId), ...facts });
  }

  hasUnrecordedFacts(instanceId: string): boolean {
    return this.learned.has(instanceId);
  }
}
