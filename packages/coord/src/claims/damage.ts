import {
  type Author,
  authorsOf,
  baseOf,
  contains,
  currentOf,
  ownerOf,
  type Recorded,
  rebase,
  record,
  type Version,
  type Weave,
} from "@abreast/changes";
import { type EventOf, PERSON, UNKNOWN } from "@abreast/events-v3";
import type { Reading, Removal } from "../access.ts";
import { writes } from "../calls.ts";
import { heirOf, ownersOf, shareOf } from "../change.ts";
import { fileFields } from "../files.ts";
import { isFamily } from "../session.ts";
import { isShared } from "../settings.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import type { Attribution, Suspect } from "./attribution.ts";
import { presenceOf } from "./authors.ts";
import { keepRemoval, markUndone, removalsOf, wasVersion } from "./records.ts";

/** One recorded change to one file. */
export interface Change extends Recorded {
  file: FileRef;
  before: Weave;
  reading: Reading;
  by: Attribution;
  committed: Author[];
  /** False when only HEAD or the file's stamp has moved. */
  isEdit: boolean;
}

type Disturbance = Pick<EventOf<"work.disturbed">, "how" | "by" | "meant"> & { victim: string };

/**
 * Works out whose work a change has lost or touched, and keeps what undoing it takes. It is given the claim as it was
 * before the change, and returns what to emit after it.
 */
export function reportDamage(tx: Transaction, change: Change, suspects: readonly Suspect[]): () => void {
  const { file, before, weave: after, by, reading } = change;
  const claim = tx.view.claims.get(file);
  const { digest } = claim?.state ?? {};
  const removed = claim ? notCommittedElsewhere(tx, { ...change, removed: notCommittedAsCorrected(tx, change) }) : [];
  const losses = lossesOf(tx, { ...change, removed });
  // Nobody is told to keep a change that was a loss to someone else.
  const rewrites = losses.length > 0 && by.author === PERSON ? [] : rewritesOf(tx, { ...change, removed });
  const others = [...rewrites, ...commitsOf(tx, change, suspects)];
  const disturbances = [...losses, ...others.filter(({ victim }) => !losses.some((loss) => loss.victim === victim))];

  const reason = reasonOf({ ...change, removed }, losses);
  if (reason) {
    const authors =
      losses.length > 0 ? losses.map(({ victim }) => victim) : ownersOf([...removed, ...change.rewritten]);
    keepRemoval(tx, { file, reason, authors, by: by.suspect?.session, digest, before, after });
  }
  const hasHealed = !reason && markReturned(tx, change);
  // A file that is too large for a copy has a record that only stands for its content.
  const restorable = reason !== undefined && (digest !== undefined || currentOf(before) === undefined);

  return () => {
    if (hasHealed)
      tx.emit(PERSON, {
        type: "work.restored",
        ...fileFields(file),
        digest: reading.state.digest ?? "",
        returned: true,
      });
    for (const { victim, ...what } of hasHealed ? [] : disturbances) {
      tx.emit(victim, { type: "work.disturbed", ...fileFields(file), ...what, restorable, digest });
    }
  };
}

/** The removals that have not been undone, newest first. */
function openRemovals(tx: Transaction, file: FileRef): Removal[] {
  return removalsOf(tx, file).filter(({ reason }) => reason !== "committed" && reason !== "undone");
}

/** Whoever commits may touch up the lines first, with no hook in between. Those went into the commit, as corrected. */
function notCommittedAsCorrected(tx: Transaction, { file, before, removed, weave, reading }: Change): Author[] {
  const base = baseOf(weave);
  const isNewBase = !Bun.deepEquals(base, baseOf(before)) && !wasVersion(tx, file, reading.state.digest);
  if (removed.length === 0 || !isNewBase || !cameByCommit(tx, file, base)) return removed;
  const kept = authorsOf(record({ weave: before, next: base, author: UNKNOWN, how: "correct" }).weave);
  return removed.filter((author) => !kept.includes(author));
}

/** A forced reset or checkout gives a file a new base too. With no reflog, any step forward counts as a commit. */
function cameByCommit({ view, access }: Transaction, file: FileRef, base: Version | undefined): boolean {
  const { head, repository } = view.claims.get(file) ?? {};
  const move = repository ? undefined : access.history.movesSince(file.worktree, 0).at(-1);
  if (move) return move.message.startsWith("commit");
  return access.committedVersions(file, head).some((version) => Bun.deepEquals(version, base));
}

/** Changes that were committed, and then left behind by a switch to another branch, are not lost. */
function notCommittedElsewhere({ view, access }: Transaction, { file, before, removed, by, weave }: Change): Author[] {
  const isTyped = by.suspect !== undefined && by.suspect.call.action !== "script";
  if (removed.length === 0 || isTyped || authorsOf(weave).some((author) => removed.includes(author))) return removed;
  const versions = access.committedVersions(file, view.claims.get(file)?.head);
  const missing = versions.map((base) => rebase(before, { base, working: base, author: UNKNOWN }).removed);
  return removed.filter((author) => missing.every((authors) => authors.includes(author)));
}

function lossesOf(tx: Transaction, change: Change): Disturbance[] {
  const { file, by, reading, removed, rewritten } = change;
  const isClean = authorsOf(change.weave).length === 0;
  const how = !reading.version ? "removed" : isClean ? "reverted" : "overwritten";
  const victimsOf = (authors: Author[]): string[] =>
    ownersOf(authors.map((author) => heirOf(tx.view, ownerOf(author))));

  if (by.author === PERSON) {
    const wentBack = how !== "overwritten" || wasVersion(tx, file, reading.state.digest);
    const victims = wentBack ? victimsOf([...removed, ...rewritten]) : [];
    // A person who undoes nothing but their own typing has lost nothing.
    return victims.some((id) => id !== PERSON) ? victims.map((victim) => ({ victim, how })) : [];
  }
  if (by.how === "edit") return [];

  const actor = ownerOf(by.author);
  const isAnnounced = by.suspect !== undefined && writes(by.suspect.call, file);
  // A line that is only rewritten lives on beneath. That is damage when nobody was asked, and the line is a peer's.
  const isPeer = (id: string): boolean => id !== PERSON && id !== UNKNOWN && !isFamily(tx.view, id, actor);
  const call = by.suspect?.call.overtaken ? undefined : by.suspect?.call;
  const wasJudged = call?.confirmed || (isAnnounced && call?.expected?.[file.path] !== undefined);
  const mindsRewrite = !wasJudged && by.how !== "format" && !isShared(tx.settings, file.path);
  const victims = new Set([...victimsOf(removed), ...(mindsRewrite ? victimsOf(rewritten).filter(isPeer) : [])]);
  // Few scripts mean to undo all that their own session had typed in a file.
  if (
    isAnnounced ||
    how === "overwritten" ||
    !removed.some((id) => ownerOf(id) === actor && !shareOf(id).mark) ||
    actor === UNKNOWN
  )
    victims.delete(actor);
  return [...victims].map((victim) => ({ victim, how, by: actor, meant: call?.confirmed }));
}

function rewritesOf(
  tx: Transaction,
  { file, by, weave, rewritten, removed, reformatted, isEdit }: Change,
): Disturbance[] {
  if (!isEdit || reformatted || by.how === "format") return [];
  const isSession = (id: string): boolean => tx.view.sessions[id] !== undefined;
  if (by.author === PERSON)
    return ownersOf([...authorsOf(weave), ...removed])
      .filter(isSession)
      .map((victim) => ({ victim, how: "changed" }));
  const actor = ownerOf(by.author);
  if (by.how !== "edit" && isShared(tx.settings, file.path)) return [];
  return ownersOf(by.how === "edit" ? [...rewritten, ...removed] : rewritten)
    .filter((id) => isSession(id) && !isFamily(tx.view, id, actor))
    .map((victim) => ({ victim, how: "rewritten", by: actor, meant: true }));
}

/** A commit that waited at a permission dialog can take what a peer has written since it was judged. */
function commitsOf(tx: Transaction, { file, committed }: Change, suspects: readonly Suspect[]): Disturbance[] {
  const committers = new Set(suspects.flatMap(({ session, call }) => (call.commits ? session : [])));
  const [by] = committers;
  if (!by || committers.size > 1 || isShared(tx.settings, file.path)) return [];
  const claim = tx.view.claims.get(file);
  return ownersOf(committed)
    .filter((id) => !isFamily(tx.view, id, by) && ["working", "idle", "stale"].includes(presenceOf(tx, id, claim)))
    .filter((id) => !tx.view.sessions[id]?.calls.some(({ invokesCli }) => invokesCli))
    .map((victim) => ({ victim, how: "committed", by }));
}

function reasonOf(
  { by, removed, rewritten, committed, reading, weave }: Change,
  losses: Disturbance[],
): Removal["reason"] | undefined {
  if (losses.length > 0) return "lost";
  const isUndone = !reading.version || authorsOf(weave).length === 0;
  if (removed.length > 0 && isUndone && by.suspect?.call.action === "script") return "discarded";
  const harmed = [...removed, ...rewritten];
  const isRoutine = !isUndone && harmed.every((author) => ownerOf(author) === ownerOf(by.author));
  if (harmed.length > 0 && !isRoutine && by.how !== "format") return "replaced";
  return committed.length > 0 ? "committed" : undefined;
}

/** Notes the removals whose changes are back, and says whether a loss has healed by that. */
function markReturned(tx: Transaction, { file, reading, returned, isEdit, committed }: Change): boolean {
  const { lost } = tx.view.claims.get(file) ?? {};
  if (returned.length === 0 && !lost && committed.length === 0) return false;
  if (!isEdit && !lost) return false;
  const open = openRemovals(tx, file);
  const back = open.filter(({ before, after }) =>
    contains(reading.version, { before: currentOf(after), after: currentOf(before) }),
  );
  for (const removal of back) markUndone(tx, removal);
  return (
    lost !== undefined &&
    back.length > 0 &&
    open.every((removal) => removal.reason !== "lost" || back.includes(removal))
  );
}
