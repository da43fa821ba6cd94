// A client's daemon keeps the environment of the terminal that started it. So ABREAST_OFF=1, meant for one session,
// reaches every later one, and only the hook can see that.
import { statSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import type { Adapter } from "@abreast/hooks";

const RECENT_MS = 24 * 60 * 60 * 1000;

export function noteSwitchedOff(checkout: Checkout, adapter: Adapter): void {
  replaceFile(markPath(checkout, adapter), "");
}

/** Whether the client's last hook here, within a day, was switched off. `heardAt` is its last one that was not. */
export function wasSwitchedOff(checkout: Checkout, adapter: Adapter, heardAt = 0): boolean {
  const notedAt = statSync(markPath(checkout, adapter), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return notedAt > Math.max(heardAt, Date.now() - RECENT_MS);
}

export function switchedOffProblem({ title, stopDaemon }: Adapter): { problem: string; remedy: string } {
  return {
    problem: `${title} runs its hooks with ABREAST_OFF=1, so nothing is guarded. Its daemon keeps that for later sessions, in every terminal.`,
    remedy: `To end it, run \`${stopDaemon}\`, and start ${title} here from a shell without ABREAST_OFF.`,
  };
}

function markPath({ stateDir }: Checkout, { name }: Adapter): string {
  return join(stateDir, `switched-off-${name}`);
}
