import { PERSON } from "@abreast/events-v3";
import { authorsOf, fileFields, fileKey, type Holding, holdings, holdingsOf } from "../files.ts";
import type { Moment } from "../moment.ts";
import { accepted, type Result } from "../result.ts";
import { inSameGroup, lineage } from "../session.ts";
import type { FileRef } from "../view.ts";
import { reactivate } from "./calls.ts";
import { judgeWrites } from "./judge.ts";
import { settle } from "./settle.ts";
import { conflictsWith, isAuthor, standingOf } from "./standing.ts";

/** Claims all the files or none. */
export function claim(moment: Moment, actor: string, files: FileRef[]): Result {
  const { view, world } = moment;
  const { conflicts, takeovers, shared } = judgeWrites(moment, actor, files);
  if (conflicts.length > 0) return { rejection: { why: "held", conflicts } };

  const takenFrom = conflictsWith(moment, holdingsOf(view, takeovers));
  const statusOf = world.tree.statuses(files);
  for (const file of files) {
    const held = view.claims[fileKey(file)];
    // Anyone may edit it already, and nobody can have it alone.
    if (shared.some((touch) => touch.file === file)) continue;
    const basis = statusOf(file) === "changed" ? "edit" : "asked";
    const isOwn = held !== undefined && isAuthor(view, held, actor);
    if (isOwn && (held.basis === basis || !inSameGroup(view, held.holder, actor))) continue;
    const state = basis === "edit" ? world.rescue.keep(file, "held", actor) : world.tree.state(file);
    moment.emitClaim(actor, {
      type: "claim.taken",
      ...fileFields(file),
      basis,
      from: isOwn ? undefined : held?.holder,
      state,
    });
  }
  reactivate(moment, view.sessions[actor]);
  return { files, takenFrom };
}

export function release(moment: Moment, actor: string, files: FileRef[], from: string | undefined): Result {
  const { view } = moment;
  const owner = from ?? actor;
  // With no file named, a parent means its subagents' files too, but a subagent does not mean its parent's.
  const isOwner = (id: string): boolean =>
    files.length > 0 ? inSameGroup(view, id, owner) : lineage(view, id).includes(owner);
  const isOwned = ({ claim }: Holding): boolean => authorsOf(claim).some(isOwner);
  const foreign = (): Holding[] => holdingsOf(view, files).filter((holding) => !isOwned(holding));
  settle(moment, foreign());
  if (foreign().length > 0) return { rejection: { why: "not_yours", conflicts: conflictsWith(moment, foreign()) } };

  const held = files.length > 0 ? holdingsOf(view, files) : holdings(view).filter(isOwned);
  const live = held.filter(({ file }) => standingOf(moment, owner, file) === "live");
  if (actor !== PERSON && !inSameGroup(view, actor, owner) && live.length > 0) {
    return { rejection: { why: "not_stale", conflicts: conflictsWith(moment, live) } };
  }
  for (const { file, claim } of held) {
    const fields = fileFields(file);
    for (const id of claim.coauthors?.filter(isOwner) ?? []) moment.emitClaim(id, { type: "claim.left", ...fields });
    const { holder, state, coauthors: [heir, ...others] = [] } = claim;
    if (!isOwner(holder)) continue;
    moment.emitClaim(actor, { type: "claim.released", ...fields, holder, reason: "asked" });
    // The file still holds their changes.
    if (heir) moment.emitClaim(heir, { type: "claim.taken", ...fields, basis: "inherited", state });
    for (const id of others) moment.emitClaim(id, { type: "claim.joined", ...fields });
  }
  return accepted(held.map(({ file }) => file));
}
