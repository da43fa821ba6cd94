import { PERSON } from "@abreast/events-v3";
import * as v from "valibot";
import { heirOf } from "../change.ts";
import { type Party, partyOf } from "../claims/authors.ts";
import { snapshot } from "../claims/refresh.ts";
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
    /** Its files, each with the authors whose changes it took. Left out when it is on another branch than HEAD's. */
    taken: v.optional(v.array(v.object({ path: v.string(), authors: v.array(v.string()) }))),
  });
}

/** Records whose commit it is, ends the authorship of what it holds, and tells those whose changes another committed. */
export function recordOwnCommit(
  tx: Transaction,
  actor: string,
  { worktree, id, taken }: v.InferOutput<ReturnType<typeof ownCommitSchema>>,
): void {
  if (actor !== PERSON) noteCommit(tx, actor, worktree, id, { aside: taken ? undefined : true });
  if (!taken) return;
  const held = taken.map(({ path }) => ({ worktree, path })).filter((file) => tx.view.claims.get(file));
  snapshot(tx, { files: held, isOwnCommit: true });
  for (const { path, authors } of taken) {
    for (const author of authors.filter((other) => tx.view.sessions[other] && !isFamily(tx.view, other, actor))) {
      const what = { how: "committed", by: actor, meant: true, restorable: false } as const;
      tx.emit(author, { type: "work.disturbed", ...fileFields({ worktree, path }), ...what });
    }
  }
}

/** The session that is known to have made a commit, or the one that it is a rebased copy of. */
export function makerOfCommit(tx: Transaction, worktree: string, id: string): Party | undefined {
  const [details] = tx.access.history.details(worktree, [id]);
  const commit = details && recordOfCommit(tx.view, details);
  const maker = commit && !commit.inferred ? heirOf(tx.view, commit.by) : "";
  return tx.view.sessions[maker] && partyOf(tx, maker);
}
