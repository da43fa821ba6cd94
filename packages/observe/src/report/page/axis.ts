import { clock } from "@abreast/render/time";
import { element } from "./dom.ts";
import { lengthOf, type Period, pixelOf } from "./period.ts";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS_MS = [
  ...[50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
].sort((a, b) => a - b);
const LEAST_TICK_PX = 96;

/** Ticks at round local times. */
export function ticks(period: Period, width: number): HTMLElement[] {
  const leastMs = (lengthOf(period) * LEAST_TICK_PX) / Math.max(width, LEAST_TICK_PX);
  const stepMs = STEPS_MS.find((step) => step >= leastMs) ?? Math.ceil(leastMs / DAY) * DAY;
  const found: HTMLElement[] = [];
  for (let local = Math.ceil((period.from - offsetAt(period.from)) / stepMs) * stepMs; ; local += stepMs) {
    const at = local + offsetAt(local + offsetAt(local));
    if (at > period.to) return found;
    const tick = element("tick", caption(at, stepMs));
    tick.style.left = `${pixelOf(at, period, width)}px`;
    found.push(tick);
  }
}

function offsetAt(at: number): number {
  return new Date(at).getTimezoneOffset() * MINUTE;
}

function caption(at: number, stepMs: number): string {
  const { date, time } = clock(at);
  if (stepMs < SECOND) return `${time}.${String(at % SECOND).padStart(3, "0")}`;
  if (stepMs < MINUTE) return time;
  return time === "00:00:00" ? date : time.slice(0, "00:00".length);
}
