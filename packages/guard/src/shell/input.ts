import { isKnown, type Lazy, lazy } from "../unknown.ts";

/** Standard input. What one command reads is gone for the next. */
export class Input {
  position = 0;
  /** All of it, whatever has been read. */
  readonly text: Lazy;

  constructor(text: Lazy) {
    this.text = lazy(text);
  }

  drain(): string {
    const rest = this.text().slice(this.position);
    if (isKnown(rest)) this.position += rest.length;
    return rest;
  }

  /** The text up to the delimiter, and whether the delimiter was there. */
  take(delimiter: string): { text: string; complete: boolean } {
    const end = this.text().indexOf(delimiter, this.position);
    const text = this.text().slice(this.position, end < 0 ? undefined : end);
    // There is no telling how many lines unknown text holds, so reading never gets past it.
    if (isKnown(text)) this.position += text.length + (end < 0 ? 0 : 1);
    return { text, complete: end >= 0 };
  }
}
