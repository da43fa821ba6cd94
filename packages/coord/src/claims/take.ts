import { distinct, fileFields, fileKey, holdingsOf } from "../files.ts";
import type { Plan } from "../plan.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, FileRef, Session } from "../view.ts";
import type { Verdict } from "./judge.ts";
import { isAuthor } from "./standing.ts";

// What a call that passes takes before it runs: claims, and rescue copies.

/** The files that the call changes and that are, or are about to be, claimed. */
export function filesWritten({ view, world }: Transaction, plan: Plan): FileRef[] {
  const isHeld = (file: FileRef): boolean => view.claims[fileKey(file)] !== undefined;
  const changing = plan.touches.filter(({ kind }) => kind !== "stage" && kind !== "commit");
  const files = distinct(
    changing.filter(({ file, kind }) => isHeld(file) || kind !== "discard").map(({ file }) => file),
  );
  const statusOf = world.tree.statuses(
    files.filter((file) => !isHeld(file)),
    { withIgnored: true },
  );
  return files.filter((file) => isHeld(file) || statusOf(file) !== "ignored");
}

/** Uncommitted work is copied before the call can destroy it, whoever's it is. */
export function keepWhatIsAtRisk({ view, world }: Transaction, plan: Plan): void {
  const doomed = plan.touches.filter(({ kind }) => kind === "discard" || kind === "delete").map(({ file }) => file);
  const statusOf = world.tree.statuses(doomed);
  for (const file of distinct(doomed)) {
    if (statusOf(file) === "changed") world.rescue.keep(file, "discarded", view.claims[fileKey(file)]?.holder);
  }
}

export function takeClaims(
  tx: Transaction,
  session: Session,
  call: Call,
  plan: Plan,
  verdict: Verdict,
  unsure: boolean,
): void {
  const { view, world } = tx;
  const take = (file: FileRef, from?: string): void => {
    const state = world.tree.state(file);
    tx.emitClaim(session.id, {
      type: "claim.taken",
      ...fileFields(file),
      basis: "edit",
      from,
      call: call.event,
      state,
    });
  };
  const unclaimed = distinct(
    plan.touches
      .filter(({ file, kind }) => (kind === "write" || kind === "delete") && !view.claims[fileKey(file)])
      .map(({ file }) => file),
  );
  const statusOf = world.tree.statuses(unclaimed);
  for (const file of unclaimed) {
    if (statusOf(file) === "changed") world.rescue.keep(file, "found");
    if (statusOf(file) !== "ignored") take(file);
  }
  for (const { file, claim } of holdingsOf(view, verdict.takeovers)) take(file, claim.holder);

  // A session joins a shared file once it is seen to change it. One that may be the holder's subagent joins at once.
  const joined = unsure ? verdict.conflicts.flatMap(({ files }) => files) : [];
  for (const { file, claim } of holdingsOf(view, joined)) {
    if (!isAuthor(view, claim, session.id)) tx.emitClaim(session.id, { type: "claim.joined", ...fileFields(file) });
  }
}
