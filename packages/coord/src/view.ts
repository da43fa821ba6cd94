import type { EventOf, Facts, FileState, Process } from "@abreast/events-v3";

// The view is plain JSON, so that a snapshot is one parse. Times are milliseconds since the epoch.

export interface View {
  /** By instance id: every session that has not ended or still holds a file, and the last few others. */
  sessions: Record<string, Session>;
  /** By `fileKey`. */
  claims: Record<string, Claim>;
  /** By `fileKey`: the event that freed each of the last few files, which causes the next claim on it. */
  freed: Record<string, string>;
  /** By `fileKey`: the last few held files that were removed or reverted, until they are claimed again. */
  losses: Record<string, Loss>;
  /** First come first. */
  waits: Wait[];
  /** Stash commit to the session that pushed it. */
  stashes: Record<string, string>;
  /** Client to the time of its last hook. */
  heardFrom: Record<string, number>;
  /** The last claim event. */
  claimsChangedBy: string;
}

export type Activity = EventOf<"activity.changed">["activity"];
export type Lifecycle = EventOf<"lifecycle.set">["lifecycle"];
type Action = EventOf<"tool.requested">["action"];
export type RitualStep = EventOf<"turn.bounced">["missing"][number];

export interface Session {
  id: string;
  client: string;
  name?: string;
  facts: Facts;
  /** The first parent named for it. `facts.parent` is the latest, so the two differ on a conflict. */
  parent?: string;
  /** It began with a tool call, as a subagent does whose client does not link it. */
  unannounced: boolean;
  /** Its first event in the ledger, before any end and revival. */
  firstSeenAt: number;
  startedAt: number;
  heartbeatAt: number;
  ended?: { at: number; reason: string };

  activity: Activity;
  lifecycle: Lifecycle;
  reason?: string;
  task?: string;
  edits: number;
  /** A hash of the set of files that it holds or shares, so that a quiet prompt need not list them. */
  filesHash: number;

  turn?: Turn;
  /** The client's ids for its last few finished turns. */
  pastTurns: string[];
  ritual: { usedTools: boolean; taskSet: boolean; statusShown: boolean; bounced: boolean };
  calls: Call[];
  /** Its last few closed calls, so that a second report of one is not taken for a new call. */
  pastCalls: string[];
  /** When it last closed a call that could have written. */
  wroteAt: number;

  contextGeneration: number;
  /** The phases reported so far of the compaction under way. */
  compactionPhases: string[];
  /** What it has been told, and in which generation of its context. */
  shown: { introIn?: number; reminderIn?: number; tableIn?: number; table?: string; remarks: string[] };
  bouncedSinceReminder: boolean;
  inbox: Notice[];
}

interface Turn {
  event: string;
  id?: string;
  startedAt: number;
  planMode?: true;
}

/** A tool call that has been requested and not yet closed. */
export interface Call {
  event: string;
  id: string;
  tool: string;
  action: Action;
  startedAt: number;
  worktree: string;
  paths: string[];
  commandHash?: string;
  invokesCli?: true;
  movesHead?: true;
  alias?: true;
}

/** A file of the checkout. The main worktree's name is the empty string. */
export interface FileRef {
  worktree: string;
  path: string;
}

export interface Claim {
  holder: string;
  /** The last claim event on this file, and its time. */
  event: string;
  at: number;
  /** `asked` holds even while the file is clean. An edit turns it, and `inferred`, into `edit`. */
  basis: "edit" | "asked" | "inferred";
  state: FileState;
  /** Until its first write lands: the call that took it, and whom it goes back to if that call fails. */
  pending?: { call: string; from?: string };
  /** Sessions of other groups that also changed it, as they may a shared file. */
  coauthors?: string[];
  /** Sessions that the holder has been told are waiting for it. */
  knownWaiters?: string[];
}

export interface Loss {
  file: FileRef;
  holder: string;
  digest: string;
  at: number;
}

export interface Wait {
  event: string;
  session: string;
  files: FileRef[];
  until: number;
  process: Process;
}

/** News that waits for one session. `id` is the event that made it; sessions are given as they are shown. */
export type Notice = { id: string } & (
  | { kind: "message"; from: string; text: string }
  | { kind: "taken_over"; path: string; by: string }
  | { kind: "released"; path: string; by: string }
  | { kind: "disturbed"; path: string; how: EventOf<"work.disturbed">["how"]; by?: string; restorable: boolean }
  | { kind: "disturbed_peer"; path: string; how: EventOf<"work.disturbed">["how"]; holder: string }
  | { kind: "awaited"; paths: string[]; by: string }
  | { kind: "deadlock"; cycle: string[]; yielder: string }
  | { kind: "head_moved"; from: string; to: string }
  | { kind: "rejected"; command: string; reason: string }
);
