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
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { ABSENT, type Reading } from "../access.ts";
import { reactivate } from "../calls.ts";
import { changeOf, shareOf } from "../change.ts";
import { fileFields, fileKey } from "../files.ts";
import type { Transaction } from "../transaction.ts";
import type { Claim, FileRef } from "../view.ts";
import { type Attribution, attribute, type Suspect } from "./attribution.ts";
import { type Change, reportDamage } from "./damage.ts";
import { applyWrites } from "./impact.ts";
import { describeFile, headFor, recordOf, removalsOf } from "./records.ts";

const MOST_PLACES = 5;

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
      recordOf(tx, file)?.weave ?? (claim ? wholeWeave(tx, file, claim, base, reading) : weaveOf(file.path, base));
    // Lines that a session typed are its own, whoever had the same ones before.
    const isTyped = by.suspect?.call.expected?.[file.path] !== undefined || by.how === "edit";
    const isSame = Bun.deepEquals(currentOf(before), reading.version);
    const earlier =
      isTyped || (isSame && !entry.baseMoved) ? [] : removalsOf(tx, file).map((removal) => removal.before);
    const edit: Edit = { weave: before, next: reading.version, author: by.author, how: by.how, earlier };
    const isRebase = bases.has(key) && !Bun.deepEquals(base, baseOf(before));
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
    store(tx, { committed: [], ...result, file, reading, by, before: edit.weave, isEdit }, head, suspects);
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
  const state = { stamp: "", digest: foreseen.digest, reflog: 0 };
  const part = { ...reading, state, version: foreseen.version, content };
  const head = tx.view.claims.get(file)?.head;
  store(tx, { ...edited, committed: [], file, reading: part, by, before: weave, isEdit: true }, head, suspects);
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
function wholeWeave(tx: Transaction, file: FileRef, claim: Claim, base: Version | undefined, reading: Reading): Weave {
  const [share, ...others] = claim.shares;
  if (!share) return weaveOf(file.path, base);
  const author = others.every(({ id }) => id === share.id) && share.mark !== "uncertain" ? share.id : UNKNOWN;
  const { stamp, digest } = claim.state;
  const isAsLeft = stamp === reading.state.stamp || (digest !== undefined && digest === reading.state.digest);
  const copy = isAsLeft || !digest ? undefined : tx.access.rescueCopy(file, digest);
  const left = !isAsLeft && stamp === ABSENT ? undefined : (copy ?? reading.version);
  return record({ weave: weaveOf(file.path, base, { whole: true }), next: left, author, how: "edit" }).weave;
}

function moveBase(
  { weave, next, author, earlier }: Edit,
  base: Version | undefined,
): Recorded & Pick<Change, "committed"> {
  const moved = rebase(weave, { base, working: next, author, earlier });
  const known = [author, ...authorsOf(weave)];
  const returned = authorsOf(moved.weave).filter((other) => !known.includes(other));
  return { ...moved, rewritten: [], returned, reformatted: false, lines: [] };
}

function store(tx: Transaction, change: Change, head: string | undefined, suspects: readonly Suspect[]): void {
  const { file, reading, by, weave, isEdit } = change;
  const claim = tx.view.claims.get(file);
  if (!claim && authorsOf(weave).length === 0) return;
  const { id, mark } = shareOf(by.author);
  const isSessions = isEdit && id !== PERSON && id !== UNKNOWN;
  const { turn } = changeOf(by.author);
  const report = reportDamage(tx, change, suspects);

  const fields = describeFile(tx, file, weave, reading.state, head);
  const lines = isSessions ? change.lines.slice(0, MOST_PLACES) : undefined;
  if (claim) {
    const kind = !isEdit ? "none" : !isSessions ? "outside" : mark ? "script" : "edit";
    const whole = isSessions && wroteAll(by, file) ? true : undefined;
    tx.emitClaim(isSessions ? id : claim.holder, {
      type: "claim.updated",
      ...fields,
      change: kind,
      lines,
      turn,
      whole,
    });
  } else {
    tx.emitClaim(isSessions ? id : PERSON, {
      type: "claim.taken",
      ...fields,
      basis: isSessions ? "inferred" : "found",
      lines,
      turn,
    });
  }
  report();

  const reserver = claim?.reservation?.by;
  if (reserver && reserver !== PERSON && fields.authors.length === 0 && change.committed.length > 0) {
    tx.emitClaim(reserver, {
      type: "claim.released",
      ...fileFields(file),
      holder: reserver,
      reason: "clean",
      kept: true,
    });
  }
  if (isSessions) reactivate(tx, id);
  if (fields.authors.length === 0 || !isEdit) return;
  tx.saves.push({ kind: "copy", file, reading, ...(isSessions ? { reason: "held", owner: id } : { reason: "found" }) });
}

function wroteAll({ suspect }: Attribution, file: FileRef): boolean {
  return suspect?.touches.some((touch) => touch.byTool && !touch.how && fileKey(touch.file) === fileKey(file)) ?? false;
}
