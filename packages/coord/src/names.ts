import type { Transaction } from "./transaction.ts";
import type { Session } from "./view.ts";

// Short, easy to type, and none a part of another.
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
  tx.emit(session.id, { type: "session.named", name: chooseName(session.id, Object.values(tx.view.sessions)) });
}

/** If it can, a name that looks like none of the others'; failing that, like none of those that have not ended. */
export function chooseName(id: string, others: Pick<Session, "name" | "ended">[]): string {
  const taken = others.flatMap(({ name }) => name ?? []);
  const inUse = others.flatMap(({ name, ended }) => (name && !ended ? name : []));
  const first = Bun.hash.crc32(id) % NAMES.length;
  const names = [...NAMES.slice(first), ...NAMES.slice(0, first)];
  for (let round = 1; ; round += 1) {
    const free = names.map((name) => (round > 1 ? name + round : name)).filter((name) => !taken.includes(name));
    const unlike = (known: string[]) => free.find((name) => !known.some((other) => lookAlike(name, other)));
    const name = unlike(taken) ?? unlike(inUse) ?? free[0];
    if (name) return name;
  }
}

/** They begin alike (teal, tapir), end alike (teal, opal), or have three letters in a row in common. */
function lookAlike(a: string, b: string): boolean {
  const sharesRun = [...a.slice(2)].some((_, at) => b.includes(a.slice(at, at + 3)));
  return a[0] === b[0] || a.slice(-2) === b.slice(-2) || sharesRun;
}
