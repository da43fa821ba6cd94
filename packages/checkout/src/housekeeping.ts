import type { View } from "@abreast/coord";
import * as v from "valibot";
import type { Checkout } from "./locate.ts";
import { expirePrivateTrees } from "./private-tree/slots.ts";
import { copiesOf } from "./rescue/copies.ts";
import { expireCopies } from "./rescue/expiry.ts";
import { Notes } from "./world/notes.ts";

const INTERVAL_MS = 10 * 60 * 1000;

/** Holds the rescue copies, the notes and the private trees to their limits. */
export function tidy(checkout: Checkout, view: View): void {
  const notes = new Notes(checkout);
  const now = Date.now();
  notes.write("tidied", now);
  notes.expire(now);
  expireCopies(copiesOf(checkout), view, now);
  expirePrivateTrees(now);
}

export function tidyIsDue(checkout: Checkout): boolean {
  return Date.now() - (new Notes(checkout).read("tidied", v.number()) ?? 0) > INTERVAL_MS;
}
