import type { Fault } from "./diagnostic.ts";
import { decodeRow, type Piece } from "./rows.ts";

const ID_START = '{"id":"'.length;
const QUOTE = 0x22;

// Rows are written in the order of their ids, which puts causes first. Only an editor or a merge tool changes that.

/** The whole rows of one segment that are doubled, or stand before a cause. */
export function misplaced(rows: Piece[], file: string): Fault[] {
  const ids = rows.map(idOf);
  if (ids.every((id, at) => at === 0 || id > (ids[at - 1] ?? ""))) return [];
  const unseen = new Set(ids);
  return rows.flatMap(({ bytes, offset }): Fault[] => {
    const { id, caused_by: causes = [] } = decodeRow(bytes);
    if (!unseen.delete(id)) return [{ kind: "duplicate_event", file, offset }];
    return causes.some((cause) => unseen.has(cause)) ? [{ kind: "cause_after_effect", file, offset }] : [];
  });
}

/** By id, and each once. */
export function inOrder(rows: Piece[]): Piece[] {
  const byId = new Map(rows.map((row) => [idOf(row), row]));
  return [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

/** A whole row begins with its id, so the row need not be parsed. */
export function idOf({ bytes }: Piece): string {
  return bytes.toString("latin1", ID_START, bytes.indexOf(QUOTE, ID_START));
}
