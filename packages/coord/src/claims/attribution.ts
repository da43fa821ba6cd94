import type { Author, Edit } from "@abreast/changes";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { hasLapsed, writes } from "../calls.ts";
import { type ChangeId, changeId } from "../change.ts";
import { fileKey } from "../files.ts";
import { isLive, isOpaque } from "../session.ts";
import type { ClosedCall, Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import { hasSeen } from "./impact.ts";

const MOST_MENTIONS = 32;

/** A call that could explain a change: one that has just closed or, with no `outcome`, one that is open. */
export type Suspect = Omit<ClosedCall, "outcome"> & Partial<Pick<ClosedCall, "outcome">>;

/** Who made a change, and how. */
export interface Attribution {
  author: Author;
  how: Edit["how"];
  /** The call that made it, where there is just one. */
  suspect?: Suspect;
  /** A call that could be making it is still open, so the file may be half written. */
  unfinished: boolean;
}

export function suspectsOf({ view, now, settings }: Transaction, closed: readonly ClosedCall[]): Suspect[] {
  const open = Object.values(view.sessions)
    // A call that a killed client left open would take the blame for everything after it.
    .filter((session) => isLive(session, now, settings.freshnessMs))
    .flatMap(({ id, calls }) => calls.map((call) => ({ session: id, call, touches: [] })));
  return [...closed, ...open.filter(({ call }) => call.action !== "read" && call.action !== "delegate")];
}

/** Who changed the file to what has this digest. Where several could have, it is `unknown`. */
export function attribute(
  tx: Transaction,
  file: FileRef,
  digest: string | undefined,
  suspects: readonly Suspect[],
): Attribution {
  const writers = suspects.filter((suspect) => couldHaveWritten(tx, suspect, file, digest));
  const writer =
    writers.find(({ call }) => digest !== undefined && call.expected?.[file.path] === digest) ?? writers[0];
  if (writer) {
    // Nobody saw whether an abandoned call ran at all.
    const isInDoubt = writer.outcome === "abandoned" && writer.call.expected?.[file.path] === undefined;
    const author = changeBy(writer, { isInDoubt });
    return { author, how: mannerOf(tx, writer, file), suspect: writer, unfinished: !writer.outcome };
  }

  const scripts = suspects.filter((suspect) => couldHaveScripted(tx, suspect, file));
  const unfinished = scripts.length > 0 && scripts.every(({ outcome }) => !outcome);
  if (scripts.length === 0) {
    const isAboutTo = suspects.some(({ call, outcome }) => !outcome && writes(call, file) && !hasLapsed(call, tx.now));
    return { author: PERSON, how: "correct", unfinished: isAboutTo };
  }
  const mention = mentionOf(file.path);
  const suspect = soleOf(scripts) ?? soleOf(scripts.filter(({ call }) => call.mentions?.includes(mention)));
  if (!suspect || suspect.outcome === "abandoned") {
    const doubt = { sessions: [...new Set(scripts.map(({ session }) => session))].sort() };
    return { author: changeId({ owner: UNKNOWN, doubt }), how: "overwrite", unfinished };
  }
  const how = suspect.call.formats ? "format" : "overwrite";
  return { author: changeBy(suspect, { isInDoubt: true }), how, suspect, unfinished };
}

/** The file names in a command, as hashes, since no event holds a command's text. */
export function mentionsIn(command: string): string[] {
  const words = command.slice(0, 64 * 1024).match(/[\p{L}\p{N}_@+./-]+/gu) ?? [];
  return [...new Set(words.filter((word) => /[./][\p{L}_]/u.test(word)).map(mentionOf))].slice(0, MOST_MENTIONS);
}

function changeBy({ session, call }: Suspect, { isInDoubt }: { isInDoubt: boolean }): ChangeId {
  return changeId({ owner: session, turn: call.turn, doubt: isInDoubt ? { sessions: [session] } : undefined });
}

function mentionOf(path: string): string {
  return Bun.hash.crc32(/[^/ ]*$/.exec(path)?.[0] ?? "").toString(36);
}

function couldHaveWritten(tx: Transaction, { call, outcome }: Suspect, file: FileRef, digest?: string): boolean {
  if (!writes(call, file)) return false;
  const expected = call.expected?.[file.path];
  if (expected !== undefined && expected === digest) return true;
  // An edit tool does all that it said or nothing. A command can fail half way.
  if (call.action === "edit" && outcome === "failed") return false;
  if (outcome && outcome !== "abandoned" && outcome !== "interrupted") return true;
  return expected === undefined || (call.action !== "edit" && !outcome && !hasLapsed(call, tx.now));
}

function couldHaveScripted({ view, access }: Transaction, { call }: Suspect, file: FileRef): boolean {
  if (!isOpaque(call) || call.worktree !== file.worktree) return false;
  // Every uncommitted file got a claim before the call began, unless there were too many.
  const mayBeOlder = call.crowded && !view.claims.get(file);
  return !mayBeOlder || (access.changedAt(file) ?? 0) >= call.startedAt;
}

function mannerOf(tx: Transaction, { session, call, touches }: Suspect, file: FileRef): Edit["how"] {
  if (call.formats) return "format";
  const steps = touches.filter((touch) => fileKey(touch.file) === fileKey(file));
  if (steps.some(({ kind }) => kind !== "write") || call.action !== "edit") return "overwrite";
  // A whole-file write that waited at a dialog can land on lines that its session has never seen.
  const isQuoted = steps.length > 0 && steps.every(({ how }) => how !== undefined);
  return isQuoted || hasSeen(tx.view, session, file) ? "edit" : "overwrite";
}

function soleOf(suspects: readonly Suspect[]): Suspect | undefined {
  return suspects.every(({ session }) => session === suspects[0]?.session) ? suspects[0] : undefined;
}
