import type { World } from "@abreast/coord";
import type { Checkout } from "../locate.ts";
import { copiesOf } from "../rescue/copies.ts";
import { Keeper } from "./keeper.ts";
import { Notes } from "./notes.ts";
import { mayBeRunning } from "./processes.ts";
import { Surveys } from "./surveys.ts";
import { Tree } from "./tree.ts";
import { Visit } from "./visit.ts";

export interface CheckoutWorld extends World {
  tree: Tree;
  problems: readonly string[];
}

/** The checkout as one hook or command sees it. When `readOnly`, it keeps no copy and leaves no note. */
export function worldOf(checkout: Checkout, { readOnly = false } = {}): CheckoutWorld {
  const visit = new Visit(readOnly);
  const notes = new Notes(checkout);
  const tree = new Tree(checkout, visit);
  return {
    tree,
    rescue: new Keeper(tree, copiesOf(checkout), notes, visit),
    surveys: new Surveys(checkout, tree, notes, visit),
    mayBeRunning,
    problems: visit.problems,
  };
}
