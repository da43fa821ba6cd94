import { existsSync, readlinkSync } from "node:fs";
import type { Process } from "@abreast/events-v3";
import { codeOf } from "./errors.ts";

const PID_NAMESPACE = "/proc/self/ns/pid";

let scope: string | undefined;

/** A container or a sandbox that shares the checkout numbers its processes anew. */
function ownScope(): string {
  scope ??= existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE).replace(/\D/g, "") : process.platform;
  return scope;
}

export function processOf(pid: number): Process {
  return { pid, scope: ownScope() };
}

/** False only when the process is known to be gone. */
export function mayBeRunning({ pid, scope }: Process): boolean {
  if (scope !== ownScope()) return true;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
