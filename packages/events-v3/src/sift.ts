import type { Fault } from "./diagnostic.ts";
import { decodeRow, NUL, type Piece, scan } from "./rows.ts";
import { splitBatches } from "./wal.ts";

/** Where some finished batches of the WAL are from. `lastId` is that of the last event before them. */
interface Origin {
  file: string;
  offset: number;
  lastId: string;
}

/** The ids that junk may have held lie between those of the whole rows on either side. */
interface Gap {
  after: string;
  before?: string;
}

/** Separates the rows that may land from damage and from whatever depends on it. */
export function sift(batches: Buffer, origin: Origin): { rows: Piece[]; faults: Fault[] } {
  const pieces = [...piecesOf(batches, origin.offset)];
  if (pieces.every((piece) => piece.whole)) return { rows: pieces, faults: [] };

  const rows: Piece[] = [];
  const faults: Fault[] = [];
  const gaps: Gap[] = [];
  const heldBack = new Set<string>();
  const isLost = (id: string) => heldBack.has(id) || gaps.some(({ after, before = id }) => after < id && id < before);

  let { lastId } = origin;
  for (const piece of pieces) {
    const place = { file: origin.file, offset: piece.offset, evidence: piece.bytes };
    const gap = gaps.at(-1);
    if (!piece.whole) {
      if (gap?.after !== lastId) gaps.push({ after: lastId });
      faults.push({ kind: "damaged_row", ...place });
      continue;
    }
    const event = decodeRow(piece.bytes);
    if (gap) gap.before ??= event.id;
    lastId = event.id;
    const lost = event.caused_by.find(isLost);
    if (lost) {
      heldBack.add(event.id);
      faults.push({ kind: "missing_cause", ...place, detail: `${event.id} needs ${lost}` });
    } else {
      rows.push(piece);
    }
  }
  return { rows, faults };
}

/** Zeros are what a power cut leaves of a write that was never flushed. No part of such a batch counts. */
function* piecesOf(batches: Buffer, base: number): Generator<Piece> {
  if (!batches.includes(NUL)) return yield* scan(batches, base);
  for (const { start, end } of splitBatches(batches)) {
    const batch = batches.subarray(start, end);
    if (batch.includes(NUL)) yield { whole: false, offset: base + start, bytes: batch };
    else yield* scan(batch, base + start);
  }
}
