/**
 * Among blank or identical lines, one change can be drawn in several ways. This picks the way that harms least. Both
 * of these add the same function, but only the second leaves the one above it whole:
 *
 *       a();              a();
 *     + }                 }
 *     + function b() {  + function b() {
 *       }               + }
 */

import type { Hunk } from "./diff.ts";
import type { Precedent } from "./earlier.ts";
import { isTelling } from "./likeness.ts";
import {
  type Author,
  isBase,
  isIntact,
  isOnBranch,
  isSameOwner,
  isVisible,
  type Line,
  ownerOf,
  textOf,
  textsOf,
} from "./weave.ts";

export type Cost = (hunk: Hunk) => number;

const COST = {
  returning: -4,
  endsInBlank: -0.4,
  startsWithBlank: -0.2,
  ragged: 0.6,
  beside: 1,
  mixed: 3,
  inside: 3,
  removing: 8,
};
/** A hunk does not slide on past a place that is this much worse, since that is through another's lines. */
const BARRIER = 1.5;
const MOST_PLACES = 200;

export function costFor(author: Author, lines: readonly Line[], added: readonly Line[], precedents: Precedent[]): Cost {
  const isOthers = (other: Author | undefined): boolean =>
    other !== undefined && other !== author && (!isSameOwner(other, author) || isOnBranch(other));
  const visible = lines.filter(isVisible);
  const afterRemoval = new Set(lines.filter((_, at) => isOthers(lines[at - 1]?.gone)));
  const positions = lines.flatMap((line, at) => (isVisible(line) ? at : []));
  const hiddenAt = (gap: number): Line[] => lines.slice((positions[gap - 1] ?? -1) + 1, positions[gap]);
  const ofGap = (gap: number): number => {
    const [above, below] = [visible[gap - 1], visible[gap]];
    if (isOthers(above?.by) && isSameOwner(above?.by, below?.by)) return COST.inside;
    const isAfterRemoval = below ? afterRemoval.has(below) : isOthers(lines.at(-1)?.gone);
    return isOthers(above?.by) || isOthers(below?.by) || isAfterRemoval ? COST.beside : 0;
  };
  return ({ from, to, start, end }) => {
    const [cut, fresh] = [visible.slice(from, to), added.slice(start, end)];
    const changed = cut.length > 0 ? cut : fresh;
    let cost = Math.max(ofGap(from), ofGap(to));
    if (changed.at(-1)?.text.trim() === "") cost += COST.endsInBlank;
    else if (changed[0]?.text.trim() === "") cost += COST.startsWithBlank;
    if (isRagged(changed)) cost += COST.ragged;
    const unexplained = cut.filter((line) => !precedents.some(({ removers }) => removers.has(line)));
    cost += COST.returning * (cut.length - unexplained.length);
    cost += COST.removing * new Set(unexplained.flatMap(({ by }) => (by && isOthers(by) ? ownerOf(by) : []))).size;
    // Whoever deletes an uncommitted function deletes its own blank line with it, and not the base's.
    if (unexplained.some(isBase) && !unexplained.every(isBase)) cost += COST.mixed;
    const hidden = hiddenAt(from);
    if (hidden.length > 0 && textOf(hidden) === textOf(fresh) && isTelling(textOf(fresh))) cost += COST.returning;
    for (const line of fresh) if (precedents.some(({ origins }) => origins.has(line))) cost += COST.returning;
    return cost;
  };
}

/** Whether the lines start inside a block and leave it, which is seldom how a change was meant. */
function isRagged(lines: readonly Line[]): boolean {
  const [first, ...rest] = textsOf(lines).filter((text) => text.trim() !== "");
  const indent = first?.search(/\S/) ?? 0;
  return /^\s*[)\]}]/.test(first ?? "") || rest.some((text) => text.search(/\S/) < indent);
}

/** Moves each insertion or deletion to its cheapest place. It joins a neighbour if it can reach one. */
export function slide(
  found: readonly Hunk[],
  old: readonly string[],
  next: readonly string[],
  costOf: Cost,
  bounds = { from: 0, to: old.length },
): Hunk[] {
  const hunks = [...found];
  const placed: Hunk[] = [];
  for (let at = 0; at < hunks.length; at++) {
    const hunk = hunks[at] as Hunk;
    const [previous, following] = [placed.at(-1), hunks[at + 1]];
    const places = placesOf(hunk, old, next, previous?.to ?? bounds.from, following?.from ?? bounds.to);
    if (places.length === 1) {
      placed.push(hunk);
      continue;
    }
    const [highest = hunk, lowest = hunk] = [places[0], places.at(-1)];
    const best = cheapest(places, costOf);
    const isAsGood = (place: Hunk): boolean => costOf(place) < costOf(best) + 0.5;
    if (previous?.to === highest.from && isAsGood(highest)) {
      placed.pop();
      hunks[at--] = { ...previous, to: highest.to, end: highest.end };
    } else if (following?.from === lowest.to && isAsGood(lowest)) {
      hunks[at + 1] = { ...following, from: lowest.from, start: lowest.start };
    } else placed.push(best);
  }
  return placed;
}

/** Where a hunk falls in an earlier insertion that could as well have been drawn clear of it, this redraws that. */
export function slideInsertionsClear(lines: readonly Line[], hunks: readonly Hunk[], author: Author): void {
  if (lines.every(({ by }) => by === undefined || by === author)) return;
  const positions = lines.flatMap((line, at) => (isVisible(line) ? at : []));
  const spans = hunks.map(({ from, to }) => {
    const first = positions[from] ?? lines.length;
    return { first, last: from < to ? (positions[to - 1] ?? 0) + 1 : first };
  });
  const isHit = (first: number, last: number): boolean => spans.some((span) => span.first < last && span.last > first);
  const isFree = (at: number): boolean => lines[at] !== undefined && isIntact(lines[at]);

  for (let first = 0, last = 1; first < lines.length; first = last++) {
    const { by } = lines[first] as Line;
    if (!by || isSameOwner(by, author)) continue;
    while (lines[last]?.by === by) last++;
    const run = lines.slice(first, last);
    if (
      lines[first - 1]?.gone ||
      !run.every((line) => isVisible(line) && !line.within && !line.via) ||
      !isHit(first, last)
    )
      continue;
    const shifts: number[] = [];
    for (let n = 0; n < MOST_PLACES && isFree(last + n) && lines[first + n]?.text === lines[last + n]?.text; n++) {
      shifts.push(n + 1);
    }
    for (let n = 1; n < MOST_PLACES && isFree(first - n) && lines[first - n]?.text === lines[last - n]?.text; n++) {
      shifts.push(-n);
    }
    const isAsGood = (n: number): boolean => isRagged(run) || !isRagged(lines.slice(first + n, last + n));
    const shift = shifts.find((n) => !isHit(first + n, last + n) && isAsGood(n));
    if (shift === undefined) continue;
    for (const line of run) line.by = undefined;
    for (const line of lines.slice(first + shift, last + shift)) line.by = by;
  }
}

function placesOf(hunk: Hunk, old: readonly string[], next: readonly string[], least: number, most: number): Hunk[] {
  const { from, to, start, end } = hunk;
  if (from < to && start < end) return [hunk];
  const [lines, first, last] = from < to ? [old, from, to] : [next, start, end];
  let by = 0;
  while (from + by > least && lines[first + by - 1] === lines[last + by - 1]) by--;
  const places: Hunk[] = [];
  do places.push({ from: from + by, to: to + by, start: start + by, end: end + by });
  while (to + by < most && lines[first + by] === lines[last + by++]);
  return places;
}

/** Of equals, the lowest. */
function cheapest(places: readonly Hunk[], costOf: Cost): Hunk {
  let best = { place: places[0] as Hunk, cost: Number.POSITIVE_INFINITY };
  for (const place of places.slice(-MOST_PLACES).reverse()) {
    const cost = costOf(place);
    if (cost < best.cost) best = { place, cost };
    else if (best.cost >= 0 && best.cost < BARRIER && cost > best.cost + BARRIER) break;
  }
  return best.place;
}
