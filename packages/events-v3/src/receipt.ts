import type { Files } from "./files.ts";
import { type Position, START } from "./position.ts";
import type { WalPosition } from "./wal.ts";
import { encodeRecord, readRecord, replace } from "./writes.ts";

/** Says that the WAL up to `wal` is in the flushed ledger up to `ledger`, whose last event is `last_id`. */
export interface Receipt {
  wal: WalPosition;
  ledger: Position & { segment: number };
  last_id: string;
}

/** Without a receipt, nothing is known to be committed. */
export function readReceipt(files: Files): Receipt {
  const none = { wal: { generation: "", ...START }, ledger: { segment: 1, ...START }, last_id: "" };
  return readRecord<Receipt>(files.disk, files.receipt) ?? none;
}

/** Never flushed: with an old receipt, or none, the next drain finds its place from the files' contents. */
export function writeReceipt(files: Files, receipt: Receipt): void {
  replace(files.disk, files.receipt, encodeRecord(receipt));
}
