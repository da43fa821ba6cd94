import { fileFields, fileKey } from "../files.ts";
import { inSameGroup } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef, Wait } from "../view.ts";

export function isWaiting({ now, world }: Pick<Transaction, "now" | "world">, wait: Wait): boolean {
  return wait.until > now && world.mayBeRunning(wait.process);
}

/** Hands free files to those who wait for them, before `actor` can take them. A waiter looks only now and then. */
export function serveWaiters(tx: Transaction, actor: string, files: readonly FileRef[]): void {
  const { view, world } = tx;
  const wanted = new Set(view.waits.length > 0 ? files.map(fileKey) : []);
  for (const wait of view.waits.filter((queued) => queued.files.some((file) => wanted.has(fileKey(file))))) {
    if (inSameGroup(view, wait.session, actor)) return;
    if (!isWaiting(tx, wait) || wait.files.some((file) => view.claims[fileKey(file)])) continue;
    for (const file of wait.files) {
      tx.emitClaim(wait.session, {
        type: "claim.taken",
        ...fileFields(file),
        basis: "asked",
        state: world.tree.state(file),
      });
    }
  }
}
