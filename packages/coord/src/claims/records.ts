import { authorsOf, reassign, sharesOf, type Weave, weaveOf } from "@abreast/changes";
import { type FileState, type Share, UNKNOWN } from "@abreast/events-v3";
import type { AuthorRecord, Removal } from "../access.ts";
import { type ChangeId, changeOf, heirOf, settledChange, shareOf } from "../change.ts";
import { fileFields, fileKey } from "../files.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";

const MOST_VERSIONS = 200;
const MOST_TURNS_SHOWN = 4;

/** Undefined when the file has no claim, or its record is missing or damaged. */
export function recordOf(tx: Transaction, file: FileRef): AuthorRecord | undefined {
  const id = tx.view.claims.get(file)?.record;
  if (id && !tx.records.has(id)) tx.records.set(id, tx.access.record(id));
  return id ? tx.records.get(id) : undefined;
}

/** The file's weave. With no claim, and its claims up to date, it is as HEAD has it. */
export function weaveNow(tx: Transaction, file: FileRef): Weave {
  return recordOf(tx, file)?.weave ?? weaveOf(file.path, tx.access.read(file).version);
}

/** The fields of an event that takes a file as it is. The claims must be up to date. */
export function describeAsIs(tx: Transaction, file: FileRef) {
  const { view, access } = tx;
  const claim = view.claims.get(file);
  if (claim) {
    const { state, shares, record, head, repository } = claim;
    return { ...fileFields(file), state, authors: shares, record, head, repository };
  }
  const { version, state } = access.read(file);
  // Where git cannot say that the file is clean, a later refresh asks what HEAD has.
  const head = access.statuses([file])(file) === "unknown" ? undefined : headFor(tx, file);
  return describeFile(tx, file, weaveOf(file.path, version), state, head);
}

export function headFor({ access }: Transaction, file: FileRef): string | undefined {
  return access.headOf({ worktree: file.worktree, repository: access.repositoryOf(file) });
}

export function wasVersion(tx: Transaction, file: FileRef, digest: string | undefined): boolean {
  return digest !== undefined && (recordOf(tx, file)?.versions.includes(digest.slice(0, 8)) ?? false);
}

/** Stores a file's new record, and gives the fields by which a claim event describes it. */
export function describeFile(tx: Transaction, file: FileRef, weave: Weave, state: FileState, head: string | undefined) {
  const known = recordOf(tx, file)?.versions ?? [];
  const versions = [...new Set([...known, ...(state.digest ? [state.digest.slice(0, 8)] : [])])].slice(-MOST_VERSIONS);
  const record: AuthorRecord = { weave: withHeirs(tx, weave), versions };
  const json = JSON.stringify(record);
  const id = recordId(json);
  tx.records.set(id, record);
  tx.saves.push({ kind: "record", id, json });
  const repository = tx.access.repositoryOf(file);
  return { ...fileFields(file), state, authors: sharesIn(tx, file, record.weave), record: id, head, repository };
}

/** A record is named by its content, so a damaged one is known for what it is. */
export function recordId(json: string): string {
  return Bun.hash(json).toString(36);
}

export function keepRemoval(tx: Transaction, removal: Omit<Removal, "id" | "at">): void {
  const id = recordId(JSON.stringify([removal.before, removal.after]));
  const { file, digest, reason, authors } = removal;
  tx.saves.push({ kind: "removal", removal: { ...removal, id, at: tx.now } });
  if (digest && (reason === "lost" || reason === "discarded"))
    tx.saves.push({ kind: "label", file, digest, reason, owner: authors[0] });
}

export function markUndone(tx: Transaction, removal: Removal): void {
  const { file, digest } = removal;
  tx.saves.push({ kind: "removal", removal: { ...removal, reason: "undone" } });
  if (digest) tx.saves.push({ kind: "label", file, digest, reason: "held" });
}

/** Newest first, with those that this transaction has made or changed. */
export function removalsOf(tx: Transaction, file: FileRef): Removal[] {
  const fresh = tx.saves.flatMap((save) =>
    save.kind === "removal" && fileKey(save.removal.file) === fileKey(file) ? save.removal : [],
  );
  const latest = new Map([...tx.access.removals(file).toReversed(), ...fresh].map((removal) => [removal.id, removal]));
  return [...latest.values()].reverse();
}

function withHeirs({ view }: Transaction, weave: Weave): Weave {
  const hasPassed = authorsOf(weave).some((author) => settledChange(view, author) !== author);
  return hasPassed ? reassign(weave, (author) => settledChange(view, author)) : weave;
}

/** Each share's lines in a weave. A line that its author rewrote in a later turn counts once. */
export function sharesBy(weave: Weave) {
  const keyOf = (id: ChangeId): string => JSON.stringify(shareOf(id));
  const groups = Map.groupBy(authorsOf(weave), keyOf);
  return sharesOf(reassign(weave, (id) => groups.get(keyOf(id))?.[0] ?? id)).map((lines) => ({
    ...lines,
    share: shareOf(lines.author),
    changes: groups.get(keyOf(lines.author)) ?? [],
  }));
}

function sharesIn(tx: Transaction, file: FileRef, weave: Weave): Share[] {
  const shares = sharesBy(weave).map(({ share, changes, added, removed }): Share => {
    const turns = [...new Set(changes.flatMap((id) => changeOf(id).turn ?? []))].sort().slice(-MOST_TURNS_SHOWN);
    return { ...share, added, removed, turns: turns.length > 0 ? turns : undefined };
  });
  if (!shares.some(({ id }) => id === UNKNOWN)) return shares;
  // With the record gone, nobody knows whose lines are whose. All who had some are still guarded.
  const before = tx.view.claims.get(file)?.shares ?? [];
  const possible = recordOf(tx, file) ? before.filter(({ mark }) => mark === "uncertain") : before;
  const ids = new Set(possible.map(({ id }) => heirOf(tx.view, id)).filter((id) => id !== UNKNOWN));
  return [...shares, ...[...ids].map((id): Share => ({ id, mark: "uncertain", added: 0, removed: 0 }))];
}
