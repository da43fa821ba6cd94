import { collectSteps, damagedSteps, fileKey } from "@abreast/coord";
import type { Verification } from "@abreast/events-v3";
import { type Checkout, expirePrivateTrees } from "@abreast/git";
import * as v from "valibot";
import { Access } from "./access/access.ts";
import { Cache } from "./cache.ts";
import { hasOldFolders, migrate, needsMigration, removeOldFolders } from "./migration.ts";
import { begin } from "./transactions/begin.ts";
import { cannotWrite } from "./transactions/submit.ts";
import { openStore, type Workspace } from "./workspace.ts";

const INTERVAL_MS = 10 * 60 * 1000;
const WAIT_MS = 1000;

const COSTS = {
  authors: "Its contents are safe, but it now has one author as a whole",
  drop: "Work that left that file cannot be restored",
};

/** Holds the steps, the cache and the private trees to their limits. */
export function tidy(workspace: Workspace): void {
  const { checkout, store } = workspace;
  const [cache, access, now] = [new Cache(checkout), new Access(checkout), Date.now()];
  cache.write("tidied", now);
  cache.expire(now);
  const isOld = hasOldFolders(checkout);
  const segments = store.publish(
    (draft) => {
      const tx = begin(workspace, access, draft, now);
      // A state may have copies of ignored files, and no event that shows its age.
      if (isOld && tx.view.migration.at === 0) migrate(tx, access);
      return collectSteps(tx, store.stepSegments());
    },
    { deadline: now + WAIT_MS },
  );
  store.removeStepSegments(segments);
  if (isOld) removeOldFolders(checkout);
  expirePrivateTrees(now);
}

/** Stores the migration of an older release's state. Where that cannot be written, each decision makes it in memory. */
export function migrateIfDue(workspace: Workspace): void {
  if (!needsMigration(workspace.checkout)) return;
  try {
    tidy(workspace);
  } catch (error) {
    if (!cannotWrite(error)) throw error;
  }
}

export function tidyIsDue(checkout: Checkout): boolean {
  return Date.now() - (new Cache(checkout).read("tidied", v.number()) ?? 0) > INTERVAL_MS;
}

/** Checks every event, and every step that is still needed. It changes nothing. */
export function verifyState(checkout: Checkout): Verification {
  const store = openStore(checkout);
  const damaged = store.dryRun(({ state: view, steps }) => damagedSteps({ view, steps, now: Date.now() }));
  return store.verify(
    damaged.map(({ id, file, holds }) => ({
      id,
      detail: `it is of ${JSON.stringify(fileKey(file).replace(/^\//, ""))}. ${COSTS[holds]}`,
    })),
  );
}
