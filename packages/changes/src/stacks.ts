/**
 * When several authors change one list, its versions lie in the weave one after another, each removed by the author of
 * the next. Such a stack can be replayed in any order and with any author left out, item by item.
 *
 *     import { a } from "m";          gone: A
 *     import { a, b } from "m";       by: A, gone: B
 *     import { a, b, c } from "m";    by: B
 *
 * Without A, that is `import { a, c } from "m";`.
 */

import { changedItems, itemsOf, listKeyOf, mergeLists } from "./lists.ts";
import { type Author, hasMoved, type Line } from "./weave.ts";

export function isStackedOn(line: Line | undefined, below: Line | undefined): boolean {
  if (line?.by === undefined || below?.gone !== line.by || hasMoved(below) || hasMoved(line)) return false;
  const key = listKeyOf(line.text);
  return key !== undefined && key === listKeyOf(below.text);
}

/** Groups the lines into stacks. Most have one line. */
export function stacksOf(lines: readonly Line[]): Line[][] {
  const stacks: Line[][] = [];
  lines.forEach((line, at) => {
    if (isStackedOn(line, lines[at - 1])) stacks.at(-1)?.push(line);
    else stacks.push([line]);
  });
  return stacks;
}

export function stackEndingAt(lines: readonly Line[], at: number): Line[] {
  let first = at;
  while (isStackedOn(lines[first], lines[first - 1])) first--;
  return lines.slice(first, at + 1);
}

/** Who last added or removed the item. */
export function authorOfItem(stack: readonly Line[], item: string): Author | undefined {
  const has = (line: Line | undefined): boolean => line !== undefined && itemsOf(line.text).includes(item);
  return stack.findLast((line, at) => has(line) !== has(stack[at - 1]))?.by;
}

/** Those whose items the top version takes out or puts back. */
export function overruledIn(stack: readonly Line[]): Author[] {
  const items = changedItems(stack.at(-2)?.text ?? "", stack.at(-1)?.text ?? "");
  return items.flatMap((item) => authorOfItem(stack.slice(0, -1), item) ?? []);
}

/** The stack that the chosen versions' changes make on `bottom`. One that changes nothing there is left out. */
export function replay(stack: readonly Line[], isChosen: (line: Line) => boolean, bottom: Line | undefined): Line[] {
  const result = bottom ? [{ ...bottom }] : [];
  stack.forEach((line, at) => {
    if (line.by === undefined || !isChosen(line)) return;
    const top = result.at(-1);
    const old = stack[at - 1]?.text;
    const text = old === undefined ? (top?.text ?? line.text) : mergeLists(old, line.text, top?.text);
    if (top ? text === top.text : itemsOf(text).length === 0) return;
    if (top) top.gone = line.by;
    result.push({ ...line, text });
  });
  const top = result.at(-1);
  if (top) top.gone = stack.at(-1)?.gone;
  return result;
}

export function replayWithout(stack: readonly Line[], isDropped: (author: Author) => boolean): Line[] {
  const bottom = stack.find(({ by }) => by === undefined);
  return replay(stack, ({ by }) => by !== undefined && !isDropped(by), bottom);
}

/** An author none of whose items are left in a list has no part in it. */
export function withoutIdle(stack: Line[], authors: readonly Author[]): Line[] {
  return authors.reduce((versions, author) => {
    if (!versions.some(({ by }) => by === author)) return versions;
    const without = replayWithout(versions, (other) => other === author);
    return without.at(-1)?.text === versions.at(-1)?.text ? without : versions;
  }, stack);
}
