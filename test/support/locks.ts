import { join } from "node:path";
import type { Checkout } from "./checkout.ts";

/** Does `work` while another writer is paused with a lock in its hands, and then sends that writer `signal`. */
export async function whileLocked(
  checkout: Checkout,
  lock: "claim" | "lease",
  work: () => Promise<void>,
  signal: "SIGCONT" | "SIGKILL" = "SIGKILL",
): Promise<void> {
  const holder = Bun.spawn([process.execPath, join(import.meta.dir, "paused-holder.ts"), checkout.state, lock]);
  try {
    await holder.stdout.getReader().read();
    await work();
  } finally {
    holder.kill(signal);
    await holder.exited;
  }
}
