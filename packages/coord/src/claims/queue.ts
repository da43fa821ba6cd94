import { fileFields, fileKey } from "../files.ts";
import type { Moment } from "../moment.ts";
import { inSameGroup } from "../session.ts";
import type { FileRef, Wait } from "../view.ts";

export function isWaiting({ now, world }: Pick<Moment, "now" | "world">, wait: Wait): boolean {
  return wait.until > now && world.mayBeRunning(wait.process);
}

/** Hands free files to those who wait for them, before `actor` can take them. A waiter looks only now and then. */
export function serveWaiters(moment: Moment, actor: string, files: readonly FileRef[]): void {
  const { view, world } = moment;
  const wanted = new Set(view.waits.length > 0 ? files.map(fileKey) : []);
  for (const wait of view.waits.filter((queued) => queued.files.some((file) => wanted.has(fileKey(file))))) {
    if (inSameGroup(view, wait.session, actor)) return;
    if (!isWaiting(moment, wait) || wait.files.some((file) => view.claims[fileKey(file)])) continue;
    for (const file of wait.files) {
      moment.emitClaim(wait.session, {
        type: "claim.taken",
        ...fileFields(file),
        basis: "asked",
        state: world.tree.state(file),
      });
    }
  }
}
