import type { Disk } from "./disk.ts";
import { StoreError } from "./errors.ts";

/** One state directory: its disk, and where everything is on it. */
export type Files = ReturnType<typeof filesIn>;

export function filesIn(root: string, disk: Disk) {
  return {
    disk,
    root,
    format: `${root}/format`,
    ready: `${root}/ready`,
    ledger: `${root}/ledger`,
    receipt: `${root}/receipt.json`,
    intake: `${root}/intake`,
    steps: `${root}/steps`,
    setAside: `${root}/set-aside`,
    cache: `${root}/cache`,
    claimLock: `${root}/claim.lock`,
    lease: `${root}/lease.lock`,
  };
}

export function withLease<R>(files: Files, deadline: number, work: () => R): R {
  const lease = files.disk.lock(files.lease, deadline);
  if (!lease) throw lockTimeout(files.lease);
  try {
    return work();
  } finally {
    lease.release();
  }
}

export function lockTimeout(path: string): StoreError {
  return new StoreError("LOCK_TIMEOUT", `Another process held ${path} for too long`);
}
