import { PERSON } from "@abreast/events-v3";
import { authorsOf, fileFields, fileKey, type Holding, holdings, holdingsOf } from "../files.ts";
import { accepted, type Result } from "../result.ts";
import { inSameGroup, lineage } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import { reactivate } from "./calls.ts";
import { judgeWrites } from "./judge.ts";
import { settle } from "./settle.ts";
import { conflictsWith, isAuthor, standingOf } from "./standing.ts";

/** Claims all the files or none. */
export function claim(tx: Transaction, actor: string, files: FileRef[]): Result {
  const { view, world } = tx;
  const { conflicts, takeovers, shared } = judgeWrites(tx, actor, files);
  if (conflicts.length > 0) return { rejection: { why: "held", conflicts } };

  const takenFrom = conflictsWith(tx, holdingsOf(view, takeovers));
  const statusOf = world.tree.statuses(files);
  for (const file of files) {
    const held = view.claims[fileKey(file)];
    // Anyone may edit it already, and nobody can have it alone.
    if (shared.some((touch) => touch.file === file)) continue;
    const basis = statusOf(file) === "changed" ? "edit" : "asked";
    const isOwn = held !== undefined && isAuthor(view, held, actor);
    if (isOwn && (held.basis === basis || !inSameGroup(view, held.holder, actor))) continue;
    const state = basis === "edit" ? world.rescue.keep(file, "held", actor) : world.tree.state(file);
    tx.emitClaim(actor, {
      type: "claim.taken",
      ...fileFields(file),
      basis,
      from: isOwn ? undefined : held?.holder,
      state,
    });
  }
  reactivate(tx, view.sessions[actor]);
  return { files, takenFrom };
}

export function release(tx: Transaction, actor: string, files: FileRef[], from: string | undefined): Result {
  const { view } = tx;
  const owner = from ?? actor;
  // With no file named, a parent means its subagents' files too, but a subagent does not mean its parent's.
  const isOwner = (id: string): boolean =>
    files.length > 0 ? inSameGroup(view, id, owner) : lineage(view, id).includes(owner);
  const isOwned = ({ claim }: Holding): boolean => authorsOf(claim).some(isOwner);
  const foreign = (): Holding[] => holdingsOf(view, files).filter((holding) => !isOwned(holding));
  settle(tx, foreign());
  if (foreign().length > 0) return { rejection: { why: "not_yours", conflicts: conflictsWith(tx, foreign()) } };

  const held = files.length > 0 ? holdingsOf(view, files) : holdings(view).filter(isOwned);
  const live = held.filter(({ file }) => standingOf(tx, owner, file) === "live");
  if (actor !== PERSON && !inSameGroup(view, actor, owner) && live.length > 0) {
    return { rejection: { why: "not_stale", conflicts: conflictsWith(tx, live) } };
  }
  for (const { file, claim } of held) {
    const fields = fileFields(file);
    for (const id of claim.coauthors?.filter(isOwner) ?? []) tx.emitClaim(id, { type: "claim.left", ...fields });
    const { holder, state, coauthors: [heir, ...others] = [] } = claim;
    if (!isOwner(holder)) continue;
    tx.emitClaim(actor, { type: "claim.released", ...fields, holder, reason: "asked" });
    // The file still holds their changes.
    if (heir) tx.emitClaim(heir, { type: "claim.taken", ...fields, basis: "inherited", state });
    for (const id of others) tx.emitClaim(id, { type: "claim.joined", ...fields });
  }
  return accepted(held.map(({ file }) => file));
}
