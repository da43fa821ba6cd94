import { readFileSync } from "node:fs";

/** The ids of the processes that this one runs under, nearest first. Undefined where the system will not say. */
export function ancestorPids(): number[] | undefined {
  const pids: number[] = [];
  try {
    for (let pid = process.ppid; pid > 1; pid = parentOf(pid)) pids.push(pid);
  } catch {
    // A sandbox may hide other processes, and one of them may have just ended.
    return undefined;
  }
  return pids;
}

function parentOf(pid: number): number {
  const parent =
    process.platform === "linux"
      ? /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]
      : Bun.spawnSync(["/bin/ps", "-o", "ppid=", "-p", String(pid)]).stdout.toString();
  if (!parent) throw new Error(`Process ${pid} has no known parent`);
  return Number(parent);
}
