// A writer that stops itself with SIGSTOP while it holds a lock: bun paused-holder.ts STATE_DIR claim|lease
import { writeSync } from "node:fs";
import { projection } from "@abreast/coord";
import { PERSON, Store } from "@abreast/events-v3";
import { systemDisk } from "../../packages/events-v3/src/system-disk.ts";

const [dir = "", lock] = process.argv.slice(2);
const deadline = Date.now() + 60_000;

function pause(): void {
  writeSync(1, "holding\n");
  process.kill(process.pid, "SIGSTOP");
}

/** In the middle of a drain: its rows are in the ledger, and its receipt is not written. */
function flush(path: string): void {
  if (lock === "lease" && path.includes("/ledger/")) pause();
  systemDisk.flush(path);
}

const store = new Store(dir, projection, { disk: { ...systemDisk, flush } });
const event = { type: "status.shown", time: new Date().toISOString(), instance_id: PERSON } as const;
store.publish((draft) => draft.emit({ ...event, caused_by: [] }), {
  deadline,
  published: () => lock === "claim" && pause(),
});
store.drain(deadline);
