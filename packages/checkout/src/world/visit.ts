import { messageOf } from "../errors.ts";

/**
 * One hook's or command's dealings with the checkout. A decision is made a second time, under the lock, when another
 * got in first; so whatever is slow, or has an effect, is remembered here and not done again.
 */
export class Visit {
  /** What went wrong on the side. None of it stops a decision, and all of it must reach a person. */
  readonly problems: string[] = [];
  private readonly done = new Map<string, unknown>();

  constructor(private readonly readOnly: boolean) {}

  once<T>(key: string, work: () => T): T {
    if (!this.done.has(key)) this.done.set(key, work());
    return this.done.get(key) as T;
  }

  /** Writes something that a decision can do without. */
  tryToWrite(write: () => unknown): void {
    if (this.readOnly) return;
    try {
      write();
    } catch (error) {
      this.problems.push(`a rescue copy or a cache could not be written: ${messageOf(error)}`);
    }
  }
}
