import {
  authorsOf,
  baseOf,
  contains,
  currentOf,
  type Edit,
  type Recorded,
  rebase,
  record,
  recordTogether,
  type Version,
  type Weave,
  weaveOf,
} from "@abreast/changes";
import { UNKNOWN } from "@abreast/events-v3";
import { ABSENT, type Reading } from "../access.ts";
import { fileKey } from "../files.ts";
import type { Observation } from "../steps/damage.ts";
import { recall } from "../steps/recall.ts";
import { storeStep } from "../steps/store.ts";
import type { Transaction } from "../transaction.ts";
import type { Claim, FileRef } from "../view.ts";
import { type Attribution, attribute, type Suspect } from "./attribution.ts";
import { applyWrites } from "./impact.ts";
import { headFor, recordOf } from "./records.ts";

/** A file that is not as its claim says, or has changes and no claim. */
export interface Outdated {
  file: FileRef;
  /** It cannot wait for an open call to finish with it. */
  urgent?: boolean;
  baseMoved?: boolean;
}

interface Pending extends Outdated {
  reading: Reading;
  by: Attribution;
}

/** Gives each file's new changes their author, and stores the result. */
export function recordChanges(tx: Transaction, outdated: readonly Outdated[], suspects: readonly Suspect[]): void {
  const pending = outdated.flatMap((entry): Pending[] => {
    const reading = tx.access.read(entry.file);
    if (reading.unread && recordOf(tx, entry.file)) return [];
    const by = attribute(tx, entry.file, reading.state.digest, suspects);
    if (by.unfinished && !entry.urgent) return [];
    return [recordForeseenPart(tx, { ...entry, reading, by }, suspects)];
  });
  if (pending.length === 0) return;

  const bases = newBases(tx, pending);
  const steps = pending.map((entry) => {
    const { file, reading, by } = entry;
    const key = fileKey(file);
    const claim = tx.view.claims.get(file);
    // Until git can say, the file as it is stands in for HEAD's.
    const base = bases.has(key) ? bases.get(key) : reading.version;
    const before =
      recordOf(tx, file)?.weave ?? (claim ? wholeWeave(file, claim, base, reading) : weaveOf(file.path, base));
    // Lines that a session typed are its own, whoever had the same ones before.
    const isTyped = by.suspect?.call.action === "edit";
    const isSame = Bun.deepEquals(currentOf(before), reading.version);
    const plain: Edit = { weave: before, next: reading.version, author: by.author, how: by.how };
    const mayBeBack = !isTyped && (!isSame || entry.baseMoved);
    const edit = mayBeBack ? recall(tx, file, plain, bases.has(key) ? base : baseOf(before)) : plain;
    const isRebase = bases.has(key) && !Bun.deepEquals(base, baseOf(edit.weave));
    const knowsBase =
      bases.has(key) || (recordOf(tx, file) !== undefined && claim?.head !== undefined && !entry.baseMoved);
    const head = knowsBase ? headFor(tx, file) : undefined;
    return { ...entry, edit, base, isRebase, isSame, head };
  });

  const edits = steps.filter(({ isRebase }) => !isRebase);
  const recorded = recordTogether(edits.map(({ edit }) => edit));
  const results = new Map(edits.map((step, at) => [step, recorded[at]]));
  for (const step of steps) {
    const { file, reading, by, edit, base, isSame, head } = step;
    const result = results.get(step) ?? moveBase(edit, base);
    const isEdit = !isSame && !(step.isRebase && !authorsOf(result.weave).includes(by.author));
    storeStep(tx, { committed: [], ...result, file, reading, by, before: edit.weave, isEdit, head }, suspects);
  }
}

/** If an edit was foreseen and the file has changed in other ways too, this records the edit, and leaves the rest. */
function recordForeseenPart(tx: Transaction, entry: Pending, suspects: readonly Suspect[]): Pending {
  const { file, reading, by } = entry;
  const steps = by.suspect?.touches.filter((touch) => fileKey(touch.file) === fileKey(file)) ?? [];
  if (steps.length === 0 || by.suspect?.call.expected?.[file.path] === reading.state.digest) return entry;
  const weave = recordOf(tx, file)?.weave;
  const before = weave && currentOf(weave);
  if (!weave || before?.text.includes("\0")) return entry;
  const foreseen = applyWrites(tx, steps, before, before && Buffer.from(before.text, "latin1"));
  if (!foreseen || foreseen.digest === reading.state.digest) return entry;
  // Otherwise the client did something else than its payload said, and all of that is the session's.
  const hasLanded = foreseen.version.text !== "" && contains(reading.version, { before, after: foreseen.version });
  const edited = record({ weave, next: foreseen.version, author: by.author, how: by.how });
  const isTidied = () =>
    record({ weave: edited.weave, next: reading.version, author: by.author, how: "overwrite" }).reformatted;
  if (!hasLanded && !isTidied()) return entry;

  const content = Buffer.from(foreseen.version.text, "latin1");
  const state = { stamp: "", digest: foreseen.digest };
  const part = { ...reading, state, version: foreseen.version, content };
  const head = tx.view.claims.get(file)?.head;
  storeStep(tx, { ...edited, committed: [], file, reading: part, by, before: weave, isEdit: true, head }, suspects);
  const others = suspects.filter((suspect) => suspect !== by.suspect);
  return { ...entry, by: hasLanded ? attribute(tx, file, reading.state.digest, others) : { ...by, how: "format" } };
}

/** HEAD's version of each file whose record may not have it. An edit on a sound record asks git nothing. */
function newBases(tx: Transaction, pending: readonly Pending[]): Map<string, Version | undefined> {
  const isSound = ({ file, baseMoved }: Pending): boolean => !baseMoved && recordOf(tx, file) !== undefined;
  const isExplained = ({ file, by, reading }: Pending): boolean =>
    (by.suspect !== undefined && by.suspect.call.action !== "script") ||
    reading.state.digest === tx.view.claims.get(file)?.state.digest;
  const doubtful = pending.filter((entry) => !isSound(entry) || !isExplained(entry));
  const statusOf = tx.access.statuses(doubtful.map(({ file }) => file));

  // Git may call a file clean whose bytes are not the base's, as after it has converted line ends.
  const wanted = doubtful.filter((entry) => !isSound(entry) || statusOf(entry.file) === "clean");
  const [untracked, tracked] = [true, false].map((is) =>
    wanted.map(({ file }) => file).filter((file) => (statusOf(file) === "untracked") === is),
  );
  const bases = new Map(tx.access.headVersions(tracked ?? []));
  for (const file of untracked ?? []) bases.set(fileKey(file), undefined);
  return bases;
}

/** With no record, a file has one author as a whole. Where it had several, we do not know which. */
function wholeWeave(file: FileRef, claim: Claim, base: Version | undefined, reading: Reading): Weave {
  const [share, ...others] = claim.shares;
  if (!share) return weaveOf(file.path, base);
  const author = others.every(({ id }) => id === share.id) && share.mark !== "uncertain" ? share.id : UNKNOWN;
  const { stamp, digest } = claim.state;
  const isAsLeft = stamp === reading.state.stamp || (digest !== undefined && digest === reading.state.digest);
  const left = !isAsLeft && stamp === ABSENT ? undefined : reading.version;
  return record({ weave: weaveOf(file.path, base, { whole: true }), next: left, author, how: "edit" }).weave;
}

function moveBase(
  { weave, next, author, earlier }: Edit,
  base: Version | undefined,
): Recorded & Pick<Observation, "committed"> {
  const moved = rebase(weave, { base, working: next, author, earlier });
  const known = [author, ...authorsOf(weave)];
  const returned = authorsOf(moved.weave).filter((other) => !known.includes(other));
  return { ...moved, rewritten: [], returned, reformatted: false, lines: [] };
}
