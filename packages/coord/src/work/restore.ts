import { baseOf, discard, record, undo, type Weave, weaveOf } from "@abreast/changes";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import type { Removal } from "../access.ts";
import { heirOf, idsOf, parseAuthor, presenceOf } from "../claims/authors.ts";
import { removalsOf, weaveNow } from "../claims/records.ts";
import { refreshClaims } from "../claims/refresh.ts";
import { obstacles } from "../claims/reservations.ts";
import type { Rewrite } from "../claims/rewrites.ts";
import { distinct, fileKey } from "../files.ts";
import { Rejected } from "../rejection.ts";
import { isFamily } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import { isUnder, partiesOf } from "./choice.ts";

/** What to restore in a worktree: the last removal in each file, and every loss and discard in each folder or with `all`. */
export interface Wanted {
  worktree: string;
  places: readonly string[];
  all: boolean;
}

/** `untouched` are the named files from which no change that the actor may restore is known to have left. */
export function planRestore(
  tx: Transaction,
  actor: string,
  wanted: Wanted,
): { rewrites: Rewrite[]; untouched: FileRef[] } {
  const { worktree, places, all } = wanted;
  const { access } = tx;
  refreshClaims(tx, { glance: "all" });
  const fresh = tx.saves.flatMap((save) => (save.kind === "removal" ? save.removal.file : []));
  // What was lost with a worktree comes back in this one.
  const sources = distinct([...access.filesWithRemovals(), ...fresh]).filter(
    ({ worktree: from, path }) => (from === worktree || !access.hasWorktree(from)) && isUnder(path, places),
  );
  const isFolder = (place: string): boolean =>
    access.isFolder({ worktree, path: place }) || sources.some(({ path }) => path.startsWith(`${place}/`));
  const files = all ? [] : places.filter((place) => !isFolder(place));
  const targets = [...new Set([...files, ...sources.map(({ path }) => path)])].map((path) => ({ worktree, path }));
  refreshClaims(tx, { files: targets, unlimited: true });

  const byPath = Map.groupBy(sources, ({ path }) => path);
  const untouched: FileRef[] = [];
  const rewrites = targets.flatMap((file): Rewrite[] => {
    const latest = (byPath.get(file.path) ?? []).flatMap((source) => latestOf(tx, actor, source));
    const isNamed = files.includes(file.path);
    const removals = isNamed ? likeliest(latest) : latest.filter((removal) => isDue(removal, actor));
    if (isNamed && !latest.some(({ reason }) => reason !== "replaced") && removals.length === 0) untouched.push(file);
    if (removals.length === 0) return [];
    const weave = removals.reduce((now, removal) => putBack(tx, actor, file, now, removal), weaveNow(tx, file));
    return [{ file, weave, undoes: removals.map(({ file: from, id }) => ({ file: from, id })) }];
  });
  return { rewrites, untouched };
}

/** The newest removal of each set of authors' changes that the actor may undo, newest first. */
function latestOf(tx: Transaction, actor: string, file: FileRef): Removal[] {
  const isOwn = (id: string): boolean => isFamily(tx.view, parseAuthor(heirOf(tx.view, id)).id, actor);
  const isAbsent = (id: string): boolean => ["ended", PERSON, UNKNOWN].includes(presenceOf(tx, id));
  const allowed = removalsOf(tx, file).filter(
    ({ reason, authors, by }) =>
      reason !== "committed" && (actor === PERSON || by === actor || authors.some(isOwn) || authors.every(isAbsent)),
  );
  const alike = Map.groupBy(allowed, ({ authors, reason }) => `${reason === "replaced"} ${authors.toSorted()}`);
  return [...alike.values()].flatMap((removals) => removals.slice(0, 1));
}

function likeliest(latest: readonly Removal[]): Removal[] {
  const removal =
    latest.find(({ reason }) => reason === "lost" || reason === "discarded") ??
    latest.slice(0, 1).find(({ reason }) => reason === "replaced");
  return removal ? [removal] : [];
}

/** A session does not bring back, unasked, what somebody else threw away on purpose. */
function isDue({ reason, by }: Removal, actor: string): boolean {
  return reason === "lost" || (reason === "discarded" && (actor === PERSON || by === actor));
}

function putBack(tx: Transaction, actor: string, file: FileRef, weave: Weave, removal: Removal): Weave {
  const { before, digest } = removal;
  const isElsewhere = fileKey(removal.file) !== fileKey(file);
  const step = { before, after: isElsewhere ? weaveOf(file.path, baseOf(before)) : removal.after };
  const undone = undo(weave, step);
  if ("weave" in undone) return undone.weave;

  // Later tries by the same authors give way, and have a copy. Anyone else's changes stay.
  const givesWay = idsOf(undone.conflicts).every((id) => id === actor || removal.authors.includes(id));
  const cleared = givesWay ? discard(weave, undone.conflicts) : undefined;
  const again = cleared && "weave" in cleared ? undo(cleared.weave, step) : undefined;
  if (again && "weave" in again) return again.weave;
  throw new Rejected({ why: "in_the_way", path: file.path, digest, authors: partiesOf(tx, undone.conflicts) });
}

/** Throws if writing a rescue copy over the file would take lines from a live peer of a session. */
export function requireMayReplace(tx: Transaction, actor: string, file: FileRef, digest: string): void {
  if (actor === PERSON) return;
  const next = tx.access.rescueCopy(file, digest);
  const { rewritten, removed } = record({ weave: weaveNow(tx, file), next, author: actor, how: "edit" });
  const harmed = idsOf([...rewritten, ...removed]);
  const conflicts = obstacles(tx, actor, [file], ["working", "idle", "stale"]).filter(
    ({ id, reason }) => reason !== "rewrite" || harmed.includes(id),
  );
  if (conflicts.length > 0) throw new Rejected({ why: "held", conflicts });
}
