import { expect, test } from "bun:test";
import {
  authorsOf,
  baseOf,
  carry,
  contains,
  currentOf,
  discard,
  rebase,
  record,
  select,
  sharesOf,
  undo,
  weaveOf,
} from "../src/index.ts";
import { alone, file, forSeeds } from "./support.ts";

const AUTHORS = ["ada", "bo", "cy"];

const AWKWARD = [
  ...["\n", "\n", "}\n", "same\n", "same\r\n", "\xff\xfe\n", "\r", "  ]\n", "{\n", '"a": {}\n', '"b": 1,\n', "// c\n"],
  ...["import { a } from 'm';\n", "import { a, b } from 'm';\n", "import {\n", "  c,\n", "} from 'm';\n", '{"k": 1}\n'],
];

/** Any edit at all: authors overwrite each other, move blocks, and delete the file or make it binary. */
function anyVersion({ below, pick }, version) {
  if (below(25) === 0) return undefined;
  const lines = version?.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const some = () => Array.from({ length: below(4) }, () => (below(2) ? pick(AWKWARD) : `line ${below(30)}\n`));
  for (let hunks = 1 + below(3); hunks > 0; hunks--) {
    const cut = lines.splice(below(lines.length + 1), below(3), ...some());
    if (below(4) === 0) lines.splice(below(lines.length + 1), 0, ...cut);
  }
  const text = lines.join("").replaceAll("\0", "");
  return file(
    below(30) === 0 ? `${text}\0` : below(8) === 0 ? text.slice(0, -1) : text,
    below(12) ? version?.mode : "100755",
  );
}

function anyHistory(dice) {
  const padding = dice.below(3) ? "" : Array.from({ length: 300 }, (_, at) => `padding ${at}\n`).join("");
  const base = anyVersion(dice, anyVersion(dice, anyVersion(dice, file(padding))));
  const weaves = [weaveOf(dice.pick(["a.txt", "a.json", "a.py"]), base)];
  for (let step = 0; step < 8; step++) {
    const weave = weaves.at(-1);
    const next = dice.below(6) ? anyVersion(dice, currentOf(weave)) : currentOf(dice.pick(weaves));
    const how = dice.pick(["edit", "edit", "overwrite", "correct", "format"]);
    const earlier = dice.below(4) ? [] : weaves.toReversed();
    const stored = JSON.stringify(weave);
    weaves.push(record({ weave, next, author: dice.pick(AUTHORS), how, earlier }).weave);
    expect(JSON.stringify(weave)).toBe(stored);
    expect(currentOf(weaves.at(-1))).toEqual(next);
  }
  return { base, weaves, weave: weaves.at(-1) };
}

/** Each author changes places of its own, in a file full of blank and identical lines. */
function separateWork({ below, pick }) {
  const end = pick(["\n", "\r\n"]);
  let count = 0;
  const block = () => Array.from({ length: below(4) }, () => pick(["", "}", `caf\xe9 ${count++}`, `line ${count++}`]));
  const places = Array.from({ length: 10 }, () => ({ fence: `fence ${count++}`, old: block() }));
  const hasLastNewline = below(2) === 0;
  const textWith = (authors) =>
    [
      ...places.flatMap(({ fence, old, next, author }) => [fence, ...(authors.includes(author) ? next : old)]),
      "last",
    ].join(end) + (hasLastNewline ? end : "");
  let weave = weaveOf("a.txt", file(textWith([])));
  const harmed = [];
  for (let step = 0; step < 12; step++) {
    const place = pick(places);
    place.author ??= pick(AUTHORS);
    place.next = block();
    const result = record({ weave, next: file(textWith(AUTHORS)), author: place.author, how: "edit" });
    harmed.push(...[...result.rewritten, ...result.removed].filter((author) => author !== place.author));
    weave = result.weave;
  }
  return { weave, textWith, harmed };
}

test("everyone's changes give the working file, and nobody's give the base", () => {
  forSeeds((dice) => {
    const { base, weaves } = anyHistory(dice);
    for (const weave of weaves) {
      expect(select(weave, AUTHORS)).toEqual({ version: currentOf(weave) });
      expect(select(weave, [])).toEqual({ version: base });
      expect(baseOf(weave)).toEqual(base);
      if (!Bun.deepEquals(currentOf(weave), base)) expect(sharesOf(weave)).not.toBeEmpty();
      expect(authorsOf(weave)).toEqual(expect.arrayContaining(sharesOf(weave).map(({ author }) => author)));
    }
  });
});

test("a move of the base keeps both texts exact", () => {
  forSeeds((dice) => {
    const { base, weave, weaves } = anyHistory(dice);
    const moved = dice.below(2) ? anyVersion(dice, base) : currentOf(dice.pick(weaves));
    const working = dice.below(2) ? currentOf(weave) : anyVersion(dice, moved);
    const rebased = rebase(weave, { base: moved, working, author: "unknown" }).weave;
    expect([baseOf(rebased), currentOf(rebased)]).toEqual([moved, working]);
    const carried = carry(weave, moved, { markers: (author) => author });
    if (carried.conflicts.every(({ marked }) => marked)) expect(baseOf(carried.weave)).toEqual(moved);
  });
});

test("an undo keeps the base, and invents no author", () => {
  forSeeds((dice) => {
    const { base, weave, weaves } = anyHistory(dice);
    const step = dice.below(weaves.length - 1);
    const undone = undo(weave, { before: weaves[step], after: weaves[step + 1] });
    if ("conflicts" in undone) return;
    expect(baseOf(undone.weave)).toEqual(base);
    expect(AUTHORS).toEqual(expect.arrayContaining(authorsOf(undone.weave)));
  });
});

test("work in separate places harms nobody, and comes apart to the byte", () => {
  forSeeds((dice) => {
    const { weave, textWith, harmed } = separateWork(dice);
    expect(harmed).toEqual([]);
    for (const author of AUTHORS) {
      expect(alone(weave, author)).toBe(textWith([author]));
      const change = { before: file(textWith([])), after: file(textWith([author])) };
      expect(contains(currentOf(weave), change)).toBe(true);
    }
  });
});

test("the order of commits does not matter", () => {
  forSeeds((dice) => {
    let { weave, textWith } = separateWork(dice);
    const working = currentOf(weave);
    const first = dice.below(3);
    const order = [...AUTHORS.slice(first), ...AUTHORS.slice(0, first)];
    order.forEach((author, at) => {
      const base = select(weave, [author]).version;
      expect(base.text).toBe(textWith(order.slice(0, at + 1)));
      expect(currentOf(carry(weave, base).weave)).toEqual(working);
      const moved = rebase(weave, { base, working, author: "unknown" });
      expect(moved.removed).toEqual([]);
      weave = moved.weave;
      expect(order.slice(at + 1)).toEqual(expect.arrayContaining(authorsOf(weave)));
    });
  });
});

test("what is discarded can be put back, around what has changed since", () => {
  forSeeds((dice) => {
    const { weave: before, textWith } = separateWork(dice);
    const after = discard(before, ["ada"]).weave;
    expect(currentOf(after).text).toBe(textWith(["bo", "cy"]));
    const later = record({
      weave: after,
      next: file(`top\n${currentOf(after).text}`),
      author: "di",
      how: "edit",
    }).weave;
    const { weave } = undo(later, { before, after });
    expect(currentOf(weave).text).toBe(`top\n${textWith(AUTHORS)}`);
    for (const author of AUTHORS) expect(alone(weave, author)).toBe(textWith([author]));
  });
});

test("a stash that comes back has its authors", () => {
  forSeeds((dice) => {
    const { weave: stashed, textWith } = separateWork(dice);
    const clean = weaveOf("a.txt", baseOf(stashed));
    const later = record({ weave: clean, next: file(`top\n${textWith([])}`), author: "di", how: "edit" }).weave;
    const next = file(`top\n${textWith(AUTHORS)}`);
    const { weave } = record({ weave: later, next, author: "unknown", how: "overwrite", earlier: [stashed] });
    for (const author of AUTHORS) expect(alone(weave, author)).toBe(textWith([author]));
  });
});
