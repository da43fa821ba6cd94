import type { Event } from "@abreast/events-v3";
import { clock } from "@abreast/render";

const REDRAW_MS = 200;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal that says how far long work has come. Short work never shows it. */
export class ProgressLine {
  private drawnAt = Date.now();
  private isShown = false;

  show(text: () => string): void {
    if (!process.stderr.isTTY || Date.now() - this.drawnAt < REDRAW_MS) return;
    process.stderr.write(CLEAR_LINE + text());
    this.drawnAt = Date.now();
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown) process.stderr.write(CLEAR_LINE);
    this.drawnAt = Date.now();
    this.isShown = false;
  }
}

export function* withProgress(events: Iterable<Event>): Generator<Event> {
  const progress = new ProgressLine();
  try {
    for (const event of events) {
      progress.show(() => `Reading the ledger, at ${clock(Date.parse(event.time)).date}`);
      yield event;
    }
  } finally {
    progress.clear();
  }
}
