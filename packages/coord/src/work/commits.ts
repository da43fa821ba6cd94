import { PERSON } from "@abreast/events-v3";
import * as v from "valibot";
import { type ChangeId, changeOf, heirOf, ownersOf } from "../change.ts";
import { type Party, partyOf } from "../claims/authors.ts";
import { snapshot } from "../claims/snapshot.ts";
import { fileFields } from "../files.ts";
import { noteCommit } from "../hazards/commits.ts";
import { recordOfCommit } from "../hazards/owners.ts";
import { isFamily } from "../session.ts";
import type { Transaction } from "../transaction.ts";

/** A commit that `agents commit` has made. */
export function ownCommitSchema() {
  return v.object({
    command: v.literal("commit"),
    worktree: v.string(),
    id: v.string(),
    /** It is on another branch than HEAD's. */
    aside: v.boolean(),
    /** The commit that it takes the place of. */
    amends: v.optional(v.string()),
    /** The authors that the command named. */
    named: v.array(v.string()),
    taken: v.array(v.object({ path: v.string(), changes: v.array(v.string()) })),
  });
}

/** Records whose commit it is, ends the authorship of what it holds, and tells those whose changes another committed. */
export function recordOwnCommit(
  tx: Transaction,
  actor: string,
  { worktree, id, aside, amends, named, taken }: v.InferOutput<ReturnType<typeof ownCommitSchema>>,
): void {
  const { view } = tx;
  const changes = [...new Set(taken.flatMap(({ changes }) => changes))];
  // Whoever takes a change in doubt says that it is the named authors'.
  const owners = changes.flatMap((id) => (changeOf(id).doubt ? named : changeOf(id).owner));
  const amended = view.commits.find((commit) => commit.id === amends);
  const authors = [...new Set([...(amended ? (amended.authors ?? [amended.by]) : []), ...owners])];
  const isActors = authors.every((author) => author === actor);
  noteCommit(tx, actor, worktree, id, { aside: aside || undefined, authors: isActors ? undefined : authors });
  noteCommitted(tx, changes, id);
  if (aside) return;

  const held = taken.map(({ path }) => ({ worktree, path })).filter((file) => view.claims.get(file));
  snapshot(tx, { files: held });
  for (const { path, changes } of taken) {
    for (const author of ownersOf(changes).filter((other) => view.sessions[other] && !isFamily(view, other, actor))) {
      const what = { how: "committed", by: actor, meant: true, restorable: false } as const;
      tx.emit(author, { type: "work.disturbed", ...fileFields({ worktree, path }), ...what });
    }
  }
}

/** Notes that a commit has taken some of these changes, so that `undo` does not pass over their turns. */
export function noteCommitted(tx: Transaction, changes: readonly ChangeId[], commit: string): void {
  const turns = new Set(changes.map((id) => changeOf(id).turn));
  const fresh = Object.values(tx.view.sessions)
    .flatMap(({ writingTurns }) => writingTurns)
    .flatMap(({ id, committedIn }) => (turns.has(id) && committedIn !== commit ? id : []));
  if (fresh.length > 0) tx.emit(PERSON, { type: "turns.committed", turns: fresh, commit });
}

/** The session that is known to have made a commit, or the one that it is a rebased copy of. */
export function makerOfCommit(tx: Transaction, worktree: string, id: string): Party | undefined {
  const [details] = tx.access.history.details(worktree, [id]);
  const commit = details && recordOfCommit(tx.view, details);
  const maker = commit && !commit.inferred ? heirOf(tx.view, commit.authors?.[0] ?? commit.by) : "";
  return tx.view.sessions[maker] && partyOf(tx, maker);
}
