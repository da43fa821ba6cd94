import { Database } from "bun:sqlite";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { hookBinary } from "./command.ts";

const PATIENCE_MS = 120_000;

/** One `init` at a time for each user, so that an older version cannot land on top of a newer one. */
export function withInstallLock<T>(work: () => T): T {
  const folder = dirname(hookBinary());
  mkdirSync(folder, { recursive: true });
  using lock = new Database(join(folder, "install.lock"));
  lock.run(`PRAGMA busy_timeout = ${PATIENCE_MS}; BEGIN EXCLUSIVE`);
  return work();
}
