import { type Author, authorsOf, baseOf, discard, ownerOf, record, undo, type Weave, weaveOf } from "@abreast/changes";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import type { Removal } from "../access.ts";
import { heirOf, ownersOf } from "../change.ts";
import { presenceOf } from "../claims/authors.ts";
import { removalsOf, weaveNow } from "../claims/records.ts";
import { snapshot } from "../claims/refresh.ts";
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
  snapshot(tx, { glance: "all" });
  const fresh = tx.saves.flatMap((save) => (save.kind === "removal" ? save.removal.file : []));
  // What was lost with a worktree comes back in this one.
  const sources = distinct([...access.filesWithRemovals(), ...fresh]).filter(
    ({ worktree: from, path }) => (from === worktree || !access.hasWorktree(from)) && isUnder(path, places),
  );
  const isFolder = (place: string): boolean =>
    access.isFolder({ worktree, path: place }) || sources.some(({ path }) => path.startsWith(`${place}/`));
  const files = all ? [] : places.filter((place) => !isFolder(place));
  const targets = [...new Set([...files, ...sources.map(({ path }) => path)])].map((path) => ({ worktree, path }));
  snapshot(tx, { files: targets });

  const byPath = Map.groupBy(sources, ({ path }) => path);
  const untouched: FileRef[] = [];
  const rewrites = targets.flatMap((file): Rewrite[] => {
    const allowed = (byPath.get(file.path) ?? []).map((source) => allowedIn(tx, actor, source));
    const latest = allowed.flatMap(latestOf);
    const isNamed = files.includes(file.path);
    const removals = isNamed ? likeliest(latest) : latest.filter((removal) => isDue(removal, actor));
    const undone: Removal[] = [];
    let weave = weaveNow(tx, file);
    for (const removal of removals) {
      const back = putBack(tx, actor, file, weave, removal);
      weave = back.weave;
      if (back.isWhole) undone.push(removal);
    }
    // An earlier try at the same lines has been superseded. One elsewhere in the file is still missing.
    for (const removal of allowed.flat().filter((one) => !latest.includes(one) && isDue(one, actor))) {
      if (isNamed && removals.length > 0) break;
      const back = undo(weave, stepOf(file, removal), { apart: true });
      if ("conflicts" in back) continue;
      weave = back.weave;
      removals.push(removal);
      undone.push(removal);
    }
    if (isNamed && !latest.some(({ reason }) => reason !== "replaced") && removals.length === 0) untouched.push(file);
    if (removals.length === 0) return [];
    return [{ file, weave, undoes: undone.map(({ file: from, id }) => ({ file: from, id })) }];
  });
  return { rewrites, untouched };
}

/** The removals that the actor may undo, newest first. */
function allowedIn(tx: Transaction, actor: string, file: FileRef): Removal[] {
  const isOwn = (id: string): boolean => isFamily(tx.view, heirOf(tx.view, id), actor);
  const isAbsent = (id: string): boolean => ["ended", PERSON, UNKNOWN].includes(presenceOf(tx, id));
  return removalsOf(tx, file).filter(
    ({ reason, authors, by }) =>
      reason !== "committed" && (actor === PERSON || by === actor || authors.some(isOwn) || authors.every(isAbsent)),
  );
}

/** The newest removal of each set of authors' changes. */
function latestOf(removals: readonly Removal[]): Removal[] {
  const alike = Map.groupBy(removals, ({ authors, reason }) => `${reason === "replaced"} ${authors.toSorted()}`);
  return [...alike.values()].flatMap((group) => group.slice(0, 1));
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

function stepOf(file: FileRef, removal: Removal): { before: Weave; after: Weave } {
  const { before, after } = removal;
  return { before, after: fileKey(removal.file) === fileKey(file) ? after : weaveOf(file.path, baseOf(before)) };
}

/** Without `isWhole`, some authors have written their lost lines anew, and their old ones have stayed out. */
function putBack(
  tx: Transaction,
  actor: string,
  file: FileRef,
  weave: Weave,
  removal: Removal,
): { weave: Weave; isWhole: boolean } {
  const step = stepOf(file, removal);
  const undone = undo(weave, step);
  if ("weave" in undone) return { ...undone, isWhole: true };

  const idOf = (author: Author): string => heirOf(tx.view, ownerOf(author));
  const victims = [...new Set(removal.authors.map(idOf))];
  const since = undone.conflicts;
  const isInTheWay = (author: Author): boolean => {
    const others = since.filter((other) => idOf(other) !== idOf(author));
    const alone = without(weave, others);
    return !alone || "conflicts" in undo(alone, step);
  };
  const inTheWay = since.filter(isInTheWay);
  // The caller's later try gives way, and has a copy. So does that of the one author whose work a person asks for.
  const givesWay = (id: string): boolean => id === actor || (actor === PERSON && victims.every((one) => one === id));
  const { going = [], staying = [] } = Object.groupBy(inTheWay, (one) => (givesWay(idOf(one)) ? "going" : "staying"));
  const redone = staying.map(idOf).filter((id) => victims.includes(id));
  const superseded = authorsOf(step.before).filter((author) => redone.includes(idOf(author)));

  const [now, before] = [without(weave, going), without(step.before, superseded)];
  const isAnyLeft = victims.some((id) => !redone.includes(id));
  const again = now && before && isAnyLeft ? undo(now, { ...step, before }) : undefined;
  if (again && "weave" in again) return { ...again, isWhole: staying.length === 0 };
  const authors = partiesOf(tx, staying.length > 0 ? staying : since);
  throw new Rejected({ why: "in_the_way", path: file.path, digest: removal.digest, authors });
}

function without(weave: Weave, authors: readonly Author[]): Weave | undefined {
  const left = discard(weave, authors);
  return "weave" in left ? left.weave : undefined;
}

/** Throws if writing a rescue copy over the file would take lines from a live peer of a session. */
export function requireMayReplace(tx: Transaction, actor: string, file: FileRef, digest: string): void {
  if (actor === PERSON) return;
  const next = tx.access.rescueCopy(file, digest);
  const { rewritten, removed } = record({ weave: weaveNow(tx, file), next, author: actor, how: "edit" });
  const harmed = ownersOf([...rewritten, ...removed]);
  const conflicts = obstacles(tx, actor, [file], ["working", "idle", "stale"]).filter(
    ({ id, reason }) => reason !== "rewrite" || harmed.includes(id),
  );
  if (conflicts.length > 0) throw new Rejected({ why: "held", conflicts });
}
