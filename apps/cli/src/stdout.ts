import { writeSync } from "node:fs";
import { codeOf } from "@abreast/checkout";

/** Writes all of the text before it returns. `process.stdout` would take longer to load than a hook may take. */
export function writeOut(text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}
