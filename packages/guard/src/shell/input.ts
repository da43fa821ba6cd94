import { isKnown, type Lazy, lazy } from "../unknown.ts";

/** Standard input. What one command reads is gone for the next. */
export class Input {
  position = 0;
  private readonly text: Lazy;
  private allKnown: boolean | undefined;

  constructor(text: Lazy) {
    this.text = lazy(text);
  }

  drain(): string {
    const rest = this.text().slice(this.position);
    this.position += rest.length;
    return rest;
  }

  /** The text up to the delimiter, and whether the delimiter was there. */
  take(delimiter: string): { text: string; complete: boolean } {
    const end = this.text().indexOf(delimiter, this.position);
    if (end < 0) return { text: this.drain(), complete: false };
    const text = this.text().slice(this.position, end);
    this.position = end + 1;
    return { text, complete: true };
  }

  get known(): boolean {
    this.allKnown ??= isKnown(this.text());
    return this.allKnown;
  }
}
