import type { Files } from "./files.ts";
import { laterId, nextId } from "./ids.ts";
import { type LedgerTail, scanLedgerTail } from "./ledger-tail.ts";
import { advance, START } from "./position.ts";
import type { Publisher } from "./publisher.ts";
import { type Receipt, writeReceipt } from "./receipt.ts";
import { decodeRow, joinRows, NEWLINE } from "./rows.ts";
import { listLedger, seal } from "./segments.ts";
import { setAside } from "./set-aside.ts";
import type { SnapshotLoader } from "./snapshots.ts";
import { generations, startGeneration, walPath } from "./wal.ts";
import { createFile, ensureDirectory, undoingFailure } from "./writes.ts";

/** A rotation can wait for the next drain, so it does not wait long for the claim lock. */
const ROTATION_WAIT_MS = 50;

interface Transferred {
  events: number;
  receipt: Receipt;
}

/** Moves ready rows into the ledger. Everything here needs the append lease. */
export class Drainer<S> {
  constructor(
    private readonly files: Files,
    private readonly snapshots: SnapshotLoader<S>,
    private readonly publisher: Publisher<S>,
    private readonly limits: { walBytes: number; segmentBytes: number },
  ) {}

  drain(deadline: number): number {
    const { events, receipt } = this.transfer();
    if (receipt.wal.offset < this.limits.walBytes) return events;
    const last = this.#rotate(Math.min(deadline, Date.now() + ROTATION_WAIT_MS));
    if (last && last.receipt.ledger.offset >= this.limits.segmentBytes) this.#seal(last.receipt);
    return events + (last?.events ?? 0);
  }

  /** Appends the ready rows to the ledger, and writes the receipt for them. */
  transfer(): Transferred {
    const { files } = this;
    const ledger = listLedger(files);
    let found = scanLedgerTail(files, ledger);
    // A read that overlaps the mending of a torn tail can look like damage. Real damage is still there afterwards.
    if (found.faults.length > 0) found = scanLedgerTail(files, ledger);
    const { ready, faults, walEnd } = found;

    // A row in the ledger that a power cut then took from the WAL would be missing from every snapshot.
    this.publisher.flushThrough(walEnd);
    setAside(files, faults);
    // A snapshot may include rows that will now never land.
    if (faults.some(({ file }) => file !== ledger.active.path)) this.snapshots.discard();

    // The ledger is flushed first: a receipt for rows that a power cut could still take would lose them.
    const appended = this.#append(ledger.active.path, found);
    const lastRow = ready.at(-1);
    const receipt = {
      wal: walEnd,
      ledger: { segment: ledger.active.number, ...advance(found.committed, appended) },
      last_id: lastRow ? decodeRow(lastRow.bytes).id : found.lastId,
    };
    writeReceipt(files, receipt);
    return { events: ready.length, receipt };
  }

  #append(path: string, { committed, ready, recovered }: LedgerTail): Buffer {
    const { disk, ledger } = this.files;
    const endsMidLine = committed.offset > 0 && !committed.anchor.endsWith("\n");
    const rows = endsMidLine ? Buffer.concat([Buffer.of(NEWLINE), joinRows(ready)]) : joinRows(ready);
    if (rows.length === 0 && !recovered) return rows;

    if (recovered || committed.offset === 0) {
      ensureDirectory(disk, ledger);
      createFile(disk, path);
      disk.truncate(path, committed.offset);
      disk.flushDirectory(ledger);
    }
    // After a failed flush the kernel may call the rows clean without having stored them, so they are taken back too.
    undoingFailure(disk, path, committed.offset, () => {
      disk.append(path, rows);
      disk.flush(path);
    });
    return rows;
  }

  /** Starts a generation when the last is wholly in the ledger, so that only the newest ever has ready rows. */
  #rotate(deadline: number): Transferred | undefined {
    const { files } = this;
    this.publisher.load();
    const lock = files.disk.lock(files.claimLock, deadline);
    if (!lock) return undefined;
    let last: Transferred;
    let previous: string;
    try {
      const fold = this.publisher.catchUp();
      last = this.transfer();
      previous = fold.position.generation;
      const generation = nextId(laterId(fold.lastId, previous));
      this.snapshots.trySave({ ...fold, position: { generation, ...START } });
      startGeneration(files, generation);
    } finally {
      lock.release();
    }
    // The new generation's name is not flushed yet. The previous one stays, for a power cut to fall back on.
    for (const generation of generations(files))
      if (generation < previous) files.disk.remove(walPath(files, generation));
    this.snapshots.discard(previous);
    return last;
  }

  #seal(receipt: Receipt): void {
    const { active } = listLedger(this.files);
    seal(this.files, active, this.files.disk.read(active.path) ?? Buffer.alloc(0));
    writeReceipt(this.files, { ...receipt, ledger: { segment: active.number + 1, ...START } });
  }
}
