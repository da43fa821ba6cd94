import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { CliError } from "@abreast/checkout";
import { systemDisk } from "@abreast/events-v3";
import { hookBinary } from "./command.ts";

const PATIENCE_MS = 120_000;

/** One `init` at a time for each user, so that an older version cannot land on top of a newer one. */
export function withInstallLock<T>(work: () => T): T {
  const folder = dirname(hookBinary());
  mkdirSync(folder, { recursive: true });
  const lock = systemDisk.lock(join(folder, "install.lock"), Date.now() + PATIENCE_MS);
  if (!lock) throw new CliError("Another agents init has not finished.", "Resume or end it, then try again.");
  try {
    return work();
  } finally {
    lock.release();
  }
}
