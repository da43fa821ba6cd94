import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CliError } from "@abreast/engine";
import { systemDisk } from "@abreast/events-v3";
import manifest from "../../../package.json";
import { hookBinary } from "./command.ts";
import { compileHook, type Logger, ownVersion } from "./compile.ts";
import { recordVersion } from "./hook-version.ts";

const LOCK_TIMEOUT_MS = 120_000;
const ANSWER_TIMEOUT_MS = 20_000;

/** How the installed hook compares with the one that this package would compile. */
export type HookState = { is: "missing" | "broken" } | { is: "current" | "newer" | "outdated"; version: string };

export function hookState(binary: string): HookState {
  if (!existsSync(binary)) return { is: "missing" };
  const version = versionOf(binary);
  if (version === undefined) return { is: "broken" };
  if (version === ownVersion()) return { is: "current", version };
  return { is: Bun.semver.order(version, manifest.version) > 0 ? "newer" : "outdated", version };
}

/** Compiles the hook unless this version or a newer one is in place, and returns the state that it found. */
export function installBinary(log: Logger): HookState {
  const binary = hookBinary();
  const state = hookState(binary);
  const isKept = state.is === "current" || state.is === "newer";
  if (!isKept) replaceBinary(binary, log);
  recordVersion(binary, isKept ? state.version : ownVersion());
  return state;
}

function replaceBinary(binary: string, log: Logger): void {
  // A fixed name is safe under the install lock, and lets this run remove what a killed one left.
  const scratch = join(dirname(binary), "build");
  mkdirSync(scratch, { recursive: true });
  try {
    // Hooks that are running keep the old file, and the next one finds the new file whole.
    renameSync(compile(scratch, log), binary);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Asking the binary itself also finds out whether it runs. */
function versionOf(binary: string): string | undefined {
  const ask = ["/bin/sh", "-c", 'exec "$0" --version', binary];
  const { stdout } = Bun.spawnSync(ask, { env: {}, timeout: ANSWER_TIMEOUT_MS });
  return /^abreast (\d+\.\d+\.\d+\S*)\n$/.exec(stdout.toString())?.[1];
}

function compile(scratch: string, log: Logger): string {
  const output = join(scratch, "agent-hook");
  compileHook(output, () => versionOf(output) === ownVersion(), log);
  const descriptor = openSync(output, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
  return output;
}

/** One `init` at a time for each user, so that an older version cannot land on top of a newer one. */
export function withInstallLock<T>(work: () => T): T {
  const folder = dirname(hookBinary());
  mkdirSync(folder, { recursive: true });
  const lock = systemDisk.lock(join(folder, "install.lock"), Date.now() + LOCK_TIMEOUT_MS);
  if (!lock) throw new CliError("Another agents init has not finished.", "Resume or end it, then try again.");
  try {
    return work();
  } finally {
    lock.release();
  }
}
