import type { Mark } from "@abreast/render";
import { clock, elapsed } from "@abreast/render/time";
import { element } from "./dom.ts";
import { type Period, pixelOf } from "./period.ts";

/** Marks of one kind that are too close together to be told apart. */
interface Cluster {
  marks: Mark[];
  left: number;
  right: number;
}

const LEAST_PX = 2;
/** A mark at least this wide stands alone. */
const DISTINCT_PX = 6;
const MOST_IN_A_TIP = 6;

const marksOf = new WeakMap<EventTarget, Mark[]>();

/** The elements of one lane. Their number is bounded by its width, however many marks it has. */
export function drawMarks(marks: Mark[], period: Period, width: number): HTMLElement[] {
  const inView = marks.filter(({ start, end }) => end >= period.from && start <= period.to);
  return [...Map.groupBy(inView, ({ kind }) => kind)].flatMap(([kind, ofKind]) =>
    clusters(ofKind, period, width).map(({ marks, left, right }) => {
      const drawn = element(kind, kind === "task" && right - left > 3 * DISTINCT_PX ? marks[0]?.text : "");
      drawn.style.left = `${left}px`;
      drawn.style.width = `${right - left}px`;
      marksOf.set(drawn, marks);
      return drawn;
    }),
  );
}

/** The lines that describe what the pointer is on. None if that is no mark. */
export function describe(target: EventTarget | null): HTMLElement[] {
  const marks = (target && marksOf.get(target)) ?? [];
  const lines = marks.slice(0, MOST_IN_A_TIP).map(({ start, end, text }) => {
    const length = end > start ? ` (${elapsed(end - start)})` : "";
    return element("", `${clock(start).time}  ${text}${length}`);
  });
  const more = marks.length - lines.length;
  return more > 0 ? [...lines, element("quiet", `and ${more} more: zoom in to tell them apart`)] : lines;
}

function clusters(marks: Mark[], period: Period, width: number): Cluster[] {
  const found: Cluster[] = [];
  for (const mark of marks) {
    const left = Math.max(0, pixelOf(mark.start, period, width));
    const right = Math.max(left + LEAST_PX, Math.min(width, pixelOf(mark.end, period, width)));
    const last = found.at(-1);
    if (last && left < last.right && right - last.left < DISTINCT_PX) {
      last.marks.push(mark);
      last.right = Math.max(last.right, right);
    } else {
      found.push({ marks: [mark], left, right });
    }
  }
  return found;
}
