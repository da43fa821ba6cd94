import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { codeOf } from "./errors.ts";
import type { Origin, Process } from "./event.ts";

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

/** Only Linux tells the host and the boot this cheaply. Elsewhere all look alike. */
export function originOf(stateDir: string): Origin {
  const hashOf = (text: string): string => Bun.hash.crc32(text).toString(36);
  const ofKernel = (name: string): string => {
    const path = `/proc/sys/kernel/${name}`;
    return existsSync(path) ? hashOf(readFileSync(path, "utf8")) : "";
  };
  const inode = statSync(stateDir).ino;
  return { host: ofKernel("hostname"), boot: ofKernel("random/boot_id"), path: hashOf(stateDir), inode };
}
