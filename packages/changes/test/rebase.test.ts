import { expect, test } from "bun:test";
import { authorsOf, carry, contains, currentOf, rebase, record, sharesOf, undo, weaveOf } from "../src/index.ts";
import { alone, file, lines, play } from "./support.ts";

const version = (words) => file(words && lines(words));
const write = (weave, author, words, how = "edit") => record({ weave, next: version(words), author, how }).weave;

// A has replaced x, and added a2. B has appended b.
const { weave } = play("a.txt", lines("p x q r s"), ["A", lines("p a1 q a2 r s")], ["B", lines("p a1 q a2 r s b")]);
const WORKING = "p a1 q a2 r s b";

test.each([
  ["one author's commit", "p a1 q a2 r s", WORKING, ["A"], [], ["B"]],
  ["a commit of one hunk", "p a1 q r s", WORKING, ["A"], [], ["A", "B"]],
  ["a commit of an older version", "p a0 q r s", WORKING, [], [], ["A", "B"]],
  ["a commit of everything", WORKING, WORKING, ["A", "B"], [], []],
  ["a commit that a hook reformatted", "p a1; q a2; r s b;", "p a1; q a2; r s b;", ["A", "B"], [], []],
  ["a pull", "u p x q r s", `u ${WORKING}`, [], [], ["A", "B"]],
  ["a soft reset", "x q r s", WORKING, [], [], ["?", "A", "B"]],
  ["a hard reset to one author's commit", "p x q r s b", "p x q r s b", ["B"], ["A"], []],
  ["a switch that deletes the file", undefined, undefined, [], ["A", "B"], []],
])("HEAD moves by %s", (_, base, working, committed, removed, authors) => {
  const moved = rebase(weave, { base: version(base), working: version(working), author: "?" });
  expect({ ...moved, weave: authorsOf(moved.weave).sort() }).toEqual({ committed, removed, weave: authors });
});

test("a soft reset gives committed lines their authors again", () => {
  const move = { base: version("p x q r s"), working: version(WORKING), author: "?", earlier: [weave] };
  expect(sharesOf(rebase(weaveOf("a.txt", version(WORKING)), move).weave)).toEqual(sharesOf(weave));
});

test("authors survive a conversion of line ends", () => {
  const crlf = (words) => file(lines(words).replaceAll("\n", "\r\n"));
  const moved = rebase(weave, { base: crlf("u p x q r s"), working: crlf(`u ${WORKING}`), author: "?" });
  expect([moved.removed, authorsOf(moved.weave)]).toEqual([[], ["A", "B"]]);
});

test("a rewritten line is the base's once its first author has committed", () => {
  const stacked = write(weave, "B", "p b1 q a2 r s b");
  const moved = rebase(stacked, { base: version("p a1 q a2 r s"), working: currentOf(stacked), author: "?" });
  expect([authorsOf(moved.weave), alone(moved.weave, "B")]).toEqual([["B"], lines("p b1 q a2 r s b")]);
});

test.each([
  ["changes elsewhere", "u p x q r s", `u ${WORKING}`],
  ["changes the next line", "p x u r s", "p a1 u a2 r s b"],
  ["has one author's work and more", "p x q r s b u", `${WORKING} u`],
  ["changes the same line", "p u q r s", ["A"]],
  ["deletes a changed line", "p q r s", ["A"]],
  ["inserts at the same place", "p x q r s u", "p a1 q a2 r s u b"],
  ["deletes around an insertion", "p x s", ["A"]],
  ["deletes the file", undefined, ["A", "B"]],
])("upstream %s", (_, base, expected) => {
  const carried = carry(weave, version(base));
  if (Array.isArray(expected)) expect(carried.conflicts.flatMap(({ authors }) => authors)).toEqual(expected);
  else expect([carried.conflicts, currentOf(carried.weave)]).toEqual([[], version(expected)]);
});

test("undoing an overwrite removes what it wrote, and keeps what came later", () => {
  const after = write(weave, "C", "c p x q r s", "overwrite");
  const undone = undo(write(after, "D", "c p x q r s d"), { before: weave, after }).weave;
  expect(authorsOf(undone).sort()).toEqual(["A", "B", "D"]);
  expect([alone(undone, "A", "B"), alone(undone, "D")]).toEqual([lines(WORKING), lines("p x q r s d")]);
});

test("a loss is undone on a base that has moved", () => {
  const undone = undo(weaveOf("a.txt", version("u p x q r s")), {
    before: weave,
    after: write(weave, "C", "p x q r s"),
  });
  expect(alone(undone.weave, "B")).toBe(lines("u p x q r s b"));
  expect(currentOf(undone.weave)).toEqual(version(`u ${WORKING}`));
});

test("an undo names whoever has since changed the same line", () => {
  const after = write(weave, "C", "p x q r s");
  expect(undo(write(after, "D", "p d q r s"), { before: weave, after })).toEqual({ conflicts: ["D"] });
});

test("a deleted file that comes back has its authors", () => {
  const edit = { weave: write(weave, "C", undefined), next: version(WORKING), author: "?", how: "overwrite" };
  const back = record({ ...edit, earlier: [weave] });
  expect([back.returned.sort(), sharesOf(back.weave)]).toEqual([["A", "B"], sharesOf(weave)]);
});

test.each([
  ["p a q b", "p q", "p a q", true],
  ["p q b", "p q", "p a q", false],
  ["p b q", "p x q", "p a q", false],
  ["p q b", "p x q", "p q", true],
  ["a b", undefined, "a", true],
  [undefined, "p", undefined, true],
  ["p", "p", undefined, false],
])("%p has the change from %p to %p: %p", (text, before, after, expected) => {
  expect(contains(version(text), { before: version(before), after: version(after) })).toBe(expected);
});
