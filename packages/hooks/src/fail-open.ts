// Some clients deny a call when its hook crashes, and tell their hooks nothing of their own process.
import type { Environment } from "./adapter.ts";

/** It goes between single quotes in a shell line, so it may hold none. */
export const CRASH_ALERT = "The hook of Abreast failed, so this step was not guarded. Run agents doctor.";

/** A line for `sh -c` that succeeds whatever becomes of `command`. If that fails, it prints `reply`. */
export function failOpen(command: string, reply: string): string {
  return `export ABREAST_CLIENT_PID=$PPID; (${command}) || echo '${reply}'`;
}

/** The process that ran a `failOpen` line. */
export function clientPid(env: Environment): number | undefined {
  const pid = Number(env.ABREAST_CLIENT_PID);
  return Number.isSafeInteger(pid) && pid > 1 ? pid : undefined;
}
