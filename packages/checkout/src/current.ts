import { settleAll, Transaction, type View } from "@abreast/coord";
import type { Workspace } from "./workspace.ts";
import { worldOf } from "./world/world.ts";

/** The view without the claims that a commit has ended since the last hook. It writes nothing. */
export function currentView(workspace: Workspace): View {
  return dryRun(workspace, (tx) => {
    settleAll(tx);
    return tx.view;
  });
}

/** Makes a decision, and stores none of it. */
export function dryRun<R>({ checkout, settings, store }: Workspace, decide: (tx: Transaction) => R): R {
  return store.dryRun((draft) =>
    decide(new Transaction(draft, worldOf(checkout, { readOnly: true }), settings, Date.now())),
  );
}
