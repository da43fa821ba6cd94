import type { View } from "@abreast/coord";
import type { Checkout } from "@abreast/git";
import { expirePrivateTrees } from "@abreast/git";
import * as v from "valibot";
import { AuthorRecords } from "./authors/records.ts";
import { Removals } from "./authors/removals.ts";
import { Cache } from "./cache.ts";
import { copiesOf } from "./rescue/copies.ts";
import { expireCopies } from "./rescue/expiry.ts";

const INTERVAL_MS = 10 * 60 * 1000;

/** Holds the records, the rescue copies, the cache and the private trees to their limits. */
export function tidy(checkout: Checkout, view: View): void {
  const cache = new Cache(checkout);
  const now = Date.now();
  cache.write("tidied", now);
  cache.expire(now);
  new AuthorRecords(checkout).expire(view, now);
  new Removals(checkout).expire(now);
  expireCopies(copiesOf(checkout), view, now);
  expirePrivateTrees(now);
}

export function tidyIsDue(checkout: Checkout): boolean {
  return Date.now() - (new Cache(checkout).read("tidied", v.number()) ?? 0) > INTERVAL_MS;
}
