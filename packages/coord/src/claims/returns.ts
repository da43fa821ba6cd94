import { fileFields, fileKey } from "../files.ts";
import type { Transaction } from "../transaction.ts";
import type { Loss } from "../view.ts";

/** After this long, a file that is again as it once was has got there by another road. */
const REMEMBERED_MS = 24 * 60 * 60 * 1000;

/** Gives lost work back to its holder if it has come back by itself, as when a person stashes and then pops. */
export function reclaimReturned(tx: Transaction, concerns: (loss: Loss) => boolean): void {
  const { view, world, now } = tx;
  const returned = Object.values(view.losses).filter(
    (loss) =>
      concerns(loss) &&
      now - loss.at < REMEMBERED_MS &&
      view.sessions[loss.holder] !== undefined &&
      !view.claims[fileKey(loss.file)] &&
      world.tree.state(loss.file).digest === loss.digest,
  );
  const statusOf = world.tree.statuses(returned.map(({ file }) => file));
  for (const { file, holder } of returned) {
    const state = world.rescue.keep(file, "held", holder);
    tx.emitClaim(holder, { type: "claim.taken", ...fileFields(file), basis: "returned", state });
    // It came back by way of a commit.
    if (statusOf(file) !== "changed")
      tx.emitClaim(holder, { type: "claim.released", ...fileFields(file), holder, reason: "clean" });
  }
}
