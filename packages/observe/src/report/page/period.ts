/** The stretch of time that is in view. */
export interface Period {
  from: number;
  to: number;
}

const SHORTEST_MS = 200;

export function lengthOf({ from, to }: Period): number {
  return to - from;
}

/** A period of this length, as nearly centred on `middle` as `bounds` allow. */
export function around(middle: number, wantedMs: number, bounds: Period): Period {
  const length = Math.min(Math.max(wantedMs, SHORTEST_MS), lengthOf(bounds));
  const from = Math.min(Math.max(middle - length / 2, bounds.from), bounds.to - length);
  return { from, to: from + length };
}

/** With room at both ends for the marks that lie on them. */
export function withMargins(period: Period): Period {
  const margin = Math.max(lengthOf(period) / 100, SHORTEST_MS / 2);
  return { from: period.from - margin, to: period.to + margin };
}

/** How many pixels from the left of a track a moment lies. */
export function pixelOf(at: number, period: Period, width: number): number {
  return ((at - period.from) / lengthOf(period)) * width;
}
