import type { Fault } from "./diagnostic.ts";
import { decodeRow, NUL, type Piece, scan } from "./rows.ts";
import { splitBatches } from "./wal.ts";

/** Where some finished batches of the WAL are from. `lastId` is that of the last event before them. */
interface RowOrigin {
  file: string;
  offset: number;
  lastId: string;
}

/** Separates the rows that may land from damage and from whatever depends on it. */
export function partitionDamagedRows(
  batches: Buffer,
  { file, offset, lastId }: RowOrigin,
): { rows: Piece[]; faults: Fault[] } {
  const units = batches.includes(NUL) ? byBatch(batches, offset) : Array.from(scan(batches, offset), (row) => [row]);
  if (units.every(isWhole)) return { rows: units.flat(), faults: [] };

  const rows: Piece[] = [];
  const faults: Fault[] = [];
  const lost = new LostIds(lastId);
  const reject = (unit: Piece[], kind: Fault["kind"], detail?: string) => {
    for (const { offset, bytes } of unit) faults.push({ kind, file, offset, evidence: bytes, detail });
  };
  for (const unit of units) {
    if (!isWhole(unit)) {
      lost.passJunk();
      reject(unit, "damaged_row");
      continue;
    }
    const events = unit.map(({ bytes }) => decodeRow(bytes));
    for (const { id } of events) lost.passRow(id);
    const cause = events.flatMap(({ caused_by }) => caused_by).find((id) => lost.has(id));
    if (cause === undefined) {
      rows.push(...unit);
    } else {
      for (const { id } of events) lost.add(id);
      reject(unit, "missing_cause", `held back for want of ${cause}`);
    }
  }
  return { rows, faults };
}

function isWhole(unit: Piece[]): boolean {
  return unit.every(({ whole }) => whole);
}

/**
 * Zeros are what a power cut leaves of a write that was never flushed. A publish must then land whole or not at all,
 * since its signal may be recorded again from intake. Other damage is judged row by row, to save what can be saved.
 */
function byBatch(batches: Buffer, base: number): Piece[][] {
  return [...splitBatches(batches)].flatMap(({ start, end }) => {
    const bytes = batches.subarray(start, end);
    if (bytes.includes(NUL)) return [[{ whole: false, offset: base + start, bytes }]];
    const pieces = [...scan(bytes, base + start)];
    return isWhole(pieces) ? [pieces] : pieces.map((piece) => [piece]);
  });
}

/** Ids only grow along the WAL, so those that junk held lie between the ids of the whole rows on either side. */
class LostIds {
  readonly #gaps: { after: string; before: string }[] = [];
  readonly #heldBack = new Set<string>();
  #inGap = false;

  constructor(private lastId: string) {}

  passJunk(): void {
    this.#inGap = true;
  }

  passRow(id: string): void {
    if (this.#inGap) this.#gaps.push({ after: this.lastId, before: id });
    this.#inGap = false;
    this.lastId = id;
  }

  add(id: string): void {
    this.#heldBack.add(id);
  }

  has(id: string): boolean {
    return this.#heldBack.has(id) || this.#gaps.some(({ after, before }) => after < id && id < before);
  }
}
