import {
  type Author,
  authorsOf,
  currentOf,
  discard,
  ownerOf,
  reassign,
  select,
  type Version,
  type Weave,
} from "@abreast/changes";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { alterChange, type ChangeId, ownersOf, shareOf } from "../change.ts";
import { type Party, partyOf, presenceOf } from "../claims/authors.ts";
import { recordOf } from "../claims/records.ts";
import { snapshot } from "../claims/refresh.ts";
import type { Rewrite } from "../claims/rewrites.ts";
import { withReplaced } from "../claims/rewrites.ts";
import { endDeadPeers } from "../reconciler.ts";
import { Rejected } from "../rejection.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";

// What a command does with some authors' changes: take them alone, discard them, or give them to another.

/** Whose changes, and where. A path is a file or a folder, from the worktree's root. None means everywhere. */
export interface Choice {
  worktree: string;
  /** Undefined for everyone. */
  ids?: readonly string[];
  paths: readonly string[];
}

export interface ChosenFile {
  file: FileRef;
  weave: Weave;
  chosen: Author[];
}

export function isUnder(path: string, places: readonly string[]): boolean {
  return places.length === 0 || places.some((place) => place === "" || path === place || path.startsWith(`${place}/`));
}

/** Every file with changes in those places, up to date and in the order of their paths. Some may have none chosen. */
export function changedFiles(tx: Transaction, actor: string, { worktree, ids, paths }: Choice): ChosenFile[] {
  endDeadPeers(tx, actor);
  const held = (): FileRef[] =>
    tx.view.claims.list().flatMap(({ file }) => (file.worktree === worktree && isUnder(file.path, paths) ? file : []));
  // What has no claim is the person's, or the work of the very command that runs this one.
  const isRunning = tx.view.sessions[actor]?.calls.some(({ action }) => action !== "read") ?? false;
  const needsAll = !ids || ids.includes(PERSON) || isRunning;
  const listed = needsAll ? tx.access.uncommitted(worktree).filter(({ path }) => isUnder(path, paths)) : [];
  snapshot(tx, { files: [...held(), ...listed] });
  return held()
    .flatMap((file) => {
      const weave = recordOf(tx, file)?.weave;
      const authors = weave ? authorsOf(weave) : [];
      const chosen = authors.filter((author) => ids?.includes(ownerOf(author)) ?? true);
      return weave && authors.length > 0 ? [{ file, weave, chosen }] : [];
    })
    .sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
}

/** The file with HEAD's lines and the chosen changes alone. Throws if they depend on another's. */
export function versionAlone(tx: Transaction, { file, weave, chosen }: ChosenFile): Version | undefined {
  const selected = select(weave, chosen);
  if ("version" in selected) return selected.version;
  const dependents = partiesOf(tx, chosen);
  const needed = ownersOf(selected.needs).map((id) => partyOf(tx, id, tx.view.claims.get(file)));
  throw new Rejected({ why: "depends", action: "take", path: file.path, dependents, needed });
}

/** Throws if a chosen new file takes the place of a folder, or the reverse, that somebody else has removed. */
export function requirePlaces(tx: Transaction, files: readonly ChosenFile[]): void {
  const removed = files.filter(({ weave, chosen }) => chosen.length === 0 && !currentOf(weave));
  const byPath = new Map(removed.map((old) => [old.file.path, old]));
  const byFolder = new Map(removed.flatMap((old) => foldersOf(old.file.path).map((folder) => [folder, old] as const)));
  for (const { file, chosen } of files.filter(({ weave, chosen }) => chosen.length > 0 && currentOf(weave))) {
    const old = byFolder.get(file.path) ?? foldersOf(file.path).flatMap((folder) => byPath.get(folder) ?? [])[0];
    if (!old) continue;
    const [dependents, needed] = [partiesOf(tx, chosen), partiesOf(tx, authorsOf(old.weave))];
    throw new Rejected({ why: "depends", action: "take", path: file.path, dependents, needed });
  }
}

/**
 * A person may do anything. A session may commit whoever is not in a turn, or has released all of its `files`, and
 * discard or take over few.
 */
export function requirePermission(
  tx: Transaction,
  actor: string,
  action: "commit" | "discard" | "assign",
  ids: readonly string[],
  files: readonly ChosenFile[] = [],
): void {
  const hasReleased = (id: string): boolean => {
    const own = files.filter(({ chosen }) => ownersOf(chosen).includes(id));
    return own.length > 0 && own.every(({ file }) => presenceOf(tx, id, tx.view.claims.get(file)) === "released");
  };
  const mayHave = (id: string): boolean => {
    const presence = presenceOf(tx, id);
    return action === "commit"
      ? presence !== "working" || hasReleased(id)
      : presence === "ended" || presence === UNKNOWN;
  };
  const authors = actor === PERSON ? [] : ids.filter((id) => id !== actor && !mayHave(id));
  if (authors.length > 0) throw new Rejected({ why: "not_permitted", action, authors: partiesOf(tx, authors) });
}

/** `spared` are the files whose changes are a session's only by inference or inheritance, and were not named. */
export function planDiscard(tx: Transaction, actor: string, choice: Choice): { rewrites: Rewrite[]; spared: string[] } {
  const files = changedFiles(tx, actor, choice);
  requirePermission(tx, actor, "discard", choice.ids ?? []);
  const named = choice.paths.filter((path) => path !== "");
  const spared: string[] = [];
  const rewrites = files.flatMap(({ file, weave, chosen }): Rewrite[] => {
    const isNamed = named.length > 0 && isUnder(file.path, named);
    const going = chosen.filter((author) => isNamed || !shareOf(author).mark);
    if (going.length < chosen.length) spared.push(file.path);
    if (going.length === 0) return [];
    const left = discard(weave, going);
    if ("neededBy" in left) {
      // What stays of the same session's holds the rest in place, until the file is named.
      if (left.neededBy.every((author) => chosen.includes(author))) return [];
      const [dependents, needed] = [
        partiesOf(
          tx,
          left.neededBy.filter((author) => !chosen.includes(author)),
        ),
        partiesOf(tx, going),
      ];
      throw new Rejected({ why: "depends", action: "discard", path: file.path, dependents, needed });
    }
    return [withReplaced(tx, { file, weave: left.weave, cause: "discard", dropped: going })];
  });
  return { rewrites, spared };
}

/** Makes the chosen changes `to`'s, and no longer only by inference. */
export function planAssign(tx: Transaction, actor: string, choice: Choice, to: string): Rewrite[] {
  const given = (id: ChangeId): ChangeId => alterChange(id, { owner: to, doubt: undefined, inherited: undefined });
  const isSettled = (id: ChangeId): boolean => id === given(id);
  const files = changedFiles(tx, actor, choice).filter(({ chosen }) => chosen.some((author) => !isSettled(author)));
  const moving = files.flatMap(({ chosen }) => chosen.filter((author) => !isSettled(author)));
  requirePermission(tx, actor, "assign", ownersOf(moving));
  return files.map(({ file, weave, chosen }) => ({
    file,
    cause: "assign",
    weave: reassign(weave, (author) => (chosen.includes(author) ? given(author) : author)),
  }));
}

export function partiesOf(tx: Transaction, authors: readonly Author[]): Party[] {
  return ownersOf(authors).map((id) => partyOf(tx, id));
}

function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
