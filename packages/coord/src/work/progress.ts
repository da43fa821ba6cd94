import { isPresent, presenceOf, type Situation } from "../claims/authors.ts";
import { fileKey, holdersOf } from "../files.ts";
import { labelOf } from "../session.ts";
import { allListed } from "../steps/drops.ts";
import type { FileRef, Session, View } from "../view.ts";
import { type Queue, sessionsAwaitedBy } from "../waits.ts";

// How far each author has come, and what is in its way. These types are part of the JSON that the CLI prints.

/** An author's work that is on no branch. A file that has one author as a whole, such as a binary one, adds no lines. */
export interface Changes {
  files: number;
  added: number;
  removed: number;
}

/** `waiting`: it is running `agents wait` now. `refused`: in its latest turn, and it has not tried again. */
export interface Obstacle {
  instance_id: string;
  label: string;
  reason: "waiting" | "refused";
  files: string[];
}

export interface Loss {
  path: string;
  worktree: string | null;
  /** The labels of those whose work it was. */
  authors: string[];
  time: string;
}

export const NO_CHANGES: Changes = { files: 0, added: 0, removed: 0 };

export function changesByAuthor(view: View): Map<string, Changes> {
  const totals = new Map<string, Changes>();
  for (const { claim } of view.claims.list()) {
    const shares = claim.shares.filter(({ branch }) => branch === undefined);
    // A session's typed, inferred and inherited lines in one file are separate shares.
    for (const [at, { id, added, removed }] of shares.entries()) {
      const total = totals.getOrInsertComputed(id, () => ({ ...NO_CHANGES }));
      if (shares.findIndex((share) => share.id === id) === at) total.files += 1;
      total.added += added;
      total.removed += removed;
    }
  }
  return totals;
}

/** Whom the session is stuck on. A refusal counts only while the one who caused it is still at work on the file. */
export function obstaclesOf(queue: Queue, { id, refused, ended, lifecycle }: Session): Obstacle[] {
  const { view } = queue;
  const obstacle = (holder: string, reason: Obstacle["reason"], files: FileRef[]): Obstacle => ({
    instance_id: holder,
    label: labelOf(view, holder),
    reason,
    files: files.map(({ path }) => path),
  });
  const holds = (holder: string, file: FileRef): boolean => {
    const claim = view.claims.get(file);
    if (!claim || !holdersOf(claim).includes(holder)) return false;
    return claim.reservation?.by === holder || isPresent(presenceOf(queue, holder, claim));
  };
  const among = (holder: string, files: FileRef[]): FileRef[] => files.filter((file) => holds(holder, file));

  const wanted = view.waits.flatMap((wait) => (wait.session === id ? wait.files : []));
  const awaited = wanted.length > 0 ? sessionsAwaitedBy(queue, id) : [];
  if (awaited.length > 0) return awaited.map((holder) => obstacle(holder, "waiting", among(holder, wanted)));
  if (!refused || ended || lifecycle === "done") return [];
  return refused.by
    .map((holder) => obstacle(holder, "refused", among(holder, refused.files)))
    .filter(({ files }) => files.length > 0);
}

/** The losses that `agents restore` can still undo, newest first. */
export function lossesOf(situation: Situation): Loss[] {
  const lost = allListed(situation).filter(({ kind }) => kind === "lost");
  return [...Map.groupBy(lost, ({ file }) => fileKey(file)).values()].flatMap((drops) =>
    drops.slice(0, 1).map(({ file: { path, worktree }, at }) => ({
      path,
      worktree: worktree || null,
      authors: [...new Set(drops.flatMap(({ owners }) => owners))].map((id) => labelOf(situation.view, id)),
      time: new Date(at).toISOString(),
    })),
  );
}
