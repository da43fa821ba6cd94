import { Transaction, type View } from "@abreast/coord";
import type { Draft } from "@abreast/events-v3";
import { Access } from "../access/access.ts";
import { migrate } from "../migration.ts";
import type { Workspace } from "../workspace.ts";

/** Starts a decision. */
export function begin(
  { settings }: Pick<Workspace, "settings">,
  access: Access,
  draft: Draft<View>,
  now: number,
): Transaction {
  access.git.forgetHeads();
  const tx = new Transaction(draft, access, settings, now);
  access.decision = tx;
  if (tx.view.migration.isDue) migrate(tx, access);
  return tx;
}

/** Makes a decision, and stores none of it. */
export function dryRun<R>(
  workspace: Pick<Workspace, "checkout" | "settings" | "store">,
  decide: (tx: Transaction, access: Access) => R,
): R {
  const access = new Access(workspace.checkout, { readOnly: true });
  return workspace.store.dryRun((draft) => decide(begin(workspace, access, draft, Date.now()), access));
}
