import type { Transaction } from "./transaction.ts";
import type { Session } from "./view.ts";

// Short, easy to type and to tell apart, and none a part of another.
const NAMES = (
  "alder aspen basil beech birch cedar clover coral crane dune elk ember fern finch flint fox gecko hazel heron holly " +
  "ibis ivy jade kelp kiwi koala larch lemur lotus lynx maple marten mink moss newt oak olive onyx opal orca otter " +
  "panda pike pine plum quail raven reed robin rowan sage seal slate stoat swift tapir teal thyme tulip vole willow " +
  "wren yak zebra"
).split(" ");

export function isValidName(name: string): boolean {
  return /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,31}$/u.test(name);
}

/** Gives the session a name that no other session in the view has, ended or not. */
export function giveName(tx: Transaction, session: Session): void {
  const taken = new Set(Object.values(tx.view.sessions).map(({ name }) => name));
  const first = Bun.hash.crc32(session.id);
  for (let tried = 0; ; tried += 1) {
    const round = Math.floor(tried / NAMES.length);
    const name = `${NAMES[(first + tried) % NAMES.length]}${round > 0 ? round + 1 : ""}`;
    if (!taken.has(name)) return void tx.emit(session.id, { type: "session.named", name });
  }
}
