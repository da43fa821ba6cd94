import { describe, expect, test } from "bun:test";
import {
  authorsOf,
  currentOf,
  reassign,
  record,
  recordTogether,
  select,
  settle,
  sharesOf,
  weaveOf,
} from "../src/index.ts";
import { alone, file, lines, play, playLines, without } from "./support.ts";

describe("what B's step does to A's", () => {
  const needsA = { needs: ["A"] };
  test.each([
    ["inserts after", "p q", "p a q", "p a b q", "edit", {}, "p a q", "p b q"],
    ["inserts before a replacement", "p x q", "p a q", "p b a q", "edit", {}, "p a q", "p b x q"],
    [
      "inserts a block with the same end",
      "p _ q",
      "p _ a } _ q",
      "p _ a } _ b } _ q",
      "edit",
      {},
      "p _ a } _ q",
      "p _ b } _ q",
    ],
    ["inserts a block with the same start", "p @ q", "p @ a @ q", "p @ a b @ q", "edit", {}, "p @ a @ q", "p b @ q"],
    ["deletes a line that is like one of A's", "p @ q", "p @ a @ q", "p @ a", "edit", {}, "p @ a @ q", "p"],
    ["inserts inside a run", "p q", "p a1 a2 q", "p a1 b a2 q", "edit", {}, "p a1 a2 q", needsA],
    ["rewrites", "p x q", "p a q", "p b q", "edit", { rewritten: ["A"] }, "p a q", needsA],
    ["deletes in view", "p q", "p a q", "b p q", "edit", { removed: ["A"] }, "p a q", "b p q"],
    ["drops unseen", "p q", "p a q", "b p q", "overwrite", { removed: ["A"] }, "p q", "b p q"],
    ["drops a replacement unseen", "p x q", "p a q", "p q", "overwrite", { removed: ["A"] }, "p x q", "p q"],
    ["puts back a deleted line", "p x q", "p q", "p x q b", "edit", { removed: ["A"] }, "p q", "p x q b"],
    [
      "writes a deleted line back unseen",
      "p x q",
      "p q",
      "p x q b",
      "overwrite",
      { removed: ["A"] },
      "p x q",
      "p x q b",
    ],
    ["takes back half of a change", "x y", "a1 a2", "a1 y", "overwrite", { removed: ["A"] }, "a1 y", "x y"],
    ["reverts the file unseen", "p q", "p a q", "p q", "overwrite", { removed: ["A"] }, "p q", "p q"],
    ["reverts the file in view", "p q", "p a q", "p q", "edit", { removed: ["A"] }, "p q", "p q"],
    ["moves a block", "p q r s", "a1 a2 p q r s", "p q r s a1 a2", "edit", {}, "p q r s a1 a2", "p q r s"],
    ["corrects a line and adds one", "p", "p a=1", "p a=2 new", "correct", { rewritten: ["A"] }, "p a=2", "p new"],
  ])("B %s", (_, base, first, second, how, harm, ofA, ofB) => {
    const { weave, rewritten, removed } = playLines(base, ["A", first], ["B", second, how]);
    expect({ rewritten, removed }).toEqual({ rewritten: [], removed: [], ...harm });
    expect(alone(weave, "A")).toBe(lines(ofA));
    expect(alone(weave, "B")).toEqual(ofB.needs ? ofB : lines(ofB));
  });
});

test("a rewritten line comes back without its rewriter, and cannot be discarded from under it", () => {
  const { weave } = playLines("x", ["A", "a"], ["B", "b"]);
  expect(without(weave, "B")).toBe("a\n");
  expect(without(weave, "A")).toEqual({ neededBy: ["B"] });
});

test("lines that two authors append in turn do not depend on each other", () => {
  const { weave } = playLines("p", ["A", "p a1"], ["B", "p a1 b"], ["A", "p a1 b a2"]);
  expect(alone(weave, "B")).toBe(lines("p b"));
});

test("an editor that changes its own line is named, and leaves no trace of the old one", () => {
  const { weave, rewritten } = playLines("p", ["A", "p a1"], ["A", "p a2"]);
  expect(rewritten).toEqual(["A"]);
  expect(sharesOf(weave)).toEqual([{ author: "A", added: 1, removed: 0, lines: [[2, 2]], removedAt: [] }]);
});

test.each([["\n"], ["\r\n"]])("appending to a file with no last %j touches no line", (end) => {
  const text = (...words) => words.join(end);
  const { weave, rewritten } = play(
    "a.txt",
    text("p", "q"),
    ["A", text("p", "q", "a")],
    ["B", text("p", "q", "a", "b")],
  );
  expect(rewritten).toEqual([]);
  expect([alone(weave, "A"), alone(weave, "B")]).toEqual([text("p", "q", "a"), text("p", "q", "b")]);
});

test("touched lines are counted in the file as it is", () => {
  const body = Array.from({ length: 500 }, (_, at) => `line ${at}\n`).join("");
  const base = `import {\n  a,\n} from "m";\n${body}`;
  const { lines, weave } = play("a.ts", base, ["A", base.replace("line 300\n", "x\ny\n").replace("line 400\n", "")]);
  expect(lines).toEqual([
    [304, 305],
    [405, 405],
  ]);
  expect(sharesOf(weave)).toEqual([{ author: "A", added: 2, removed: 2, lines: [[304, 305]], removedAt: [304, 405] }]);
});

test("a diff too large for its bound is still exact", () => {
  const all = Array.from({ length: 3000 }, (_, at) => `line ${at}\n`);
  const { weave } = play("a.txt", all.join(""), ["A", `${all.join("")}a\n`], ["B", `${all.toReversed().join("")}a\n`]);
  expect(alone(weave, "A")).toBe(`${all.join("")}a\n`);
});

describe("the file as a whole", () => {
  test("a change in a file depends on its creator", () => {
    const { weave } = play("a.txt", undefined, ["A", "a\n"], ["B", "a\nb\n"]);
    expect(alone(weave, "B")).toEqual({ needs: ["A"] });
    expect(sharesOf(weave).map(({ file }) => file)).toEqual(["created", undefined]);
  });

  test("deleting it removes everyone's changes", () => {
    const { weave, removed } = playLines("p x", ["A", "p"], ["B", "b p"], ["C", undefined, "overwrite"]);
    expect(removed.toSorted()).toEqual(["A", "B"]);
    expect(sharesOf(weave)).toMatchObject([{ author: "C", removed: 2, file: "deleted" }]);
  });

  test("its mode comes apart from its lines", () => {
    const { weave } = record({
      ...playLines("p", ["A", "a"]),
      next: file("a\n", "100755"),
      author: "B",
      how: "overwrite",
    });
    expect(select(weave, ["A"])).toEqual({ version: file("a\n") });
    expect(select(weave, ["B"])).toEqual({ version: file("p\n", "100755") });
  });

  test("a binary file has one author, with the one before beneath", () => {
    const { weave, rewritten } = play("a.bin", "\0\n1", ["A", "\0\n1\n2"], ["B", "\0\n1\n2\n3", "overwrite"]);
    expect(rewritten).toEqual(["A"]);
    expect([alone(weave, "A"), alone(weave, "B")]).toEqual(["\0\n1\n2", { needs: ["A"] }]);
    expect(sharesOf(weave).map(({ file }) => file)).toEqual(["whole", "whole"]);
  });

  test("so has a text that is not to be taken apart", () => {
    const start = weaveOf("a.txt", file("p\n"), { whole: true });
    const { weave } = record({ weave: start, next: file("p\na\n"), author: "A", how: "edit" });
    expect(record({ weave, next: file("b\np\na\n"), author: "B", how: "edit" }).rewritten).toEqual(["A"]);
  });
});

describe("reformatting", () => {
  test.each([
    ["quotes and semicolons", "a.ts", "f('x')\n", 'f("x");\n', "overwrite", true],
    ["wrapping", "a.ts", "f(x, y)\n", "f(\n  x,\n  y,\n);\n", "overwrite", true],
    ["line ends", "a.py", "f(x)\n", "f(x)\r\n", "overwrite", true],
    ["wrapping within brackets", "a.py", "f(x, y)\n", "f(\n    x,\n    y,\n)\n", "overwrite", true],
    ["a formatter's brackets", "a.ts", "f(x => x)\n", "f((x) => x);\n", "format", true],
    ["a script's brackets", "a.ts", "f(x => x)\n", "f((x) => x);\n", "overwrite", true],
    ["indentation with meaning", "a.py", "f(x)\n", "    f(x)\n", "overwrite", false],
    ["an edit tool's semicolon", "a.ts", "f(x)\n", "f(x);\n", "edit", false],
  ])("%s", (_, path, before, after, how, reformatted) => {
    const result = play(path, "p\n", ["A", `p\n${before}`], ["B", `p\n${after}`, how]);
    expect(result).toMatchObject({ reformatted, rewritten: reformatted ? [] : ["A"], removed: [] });
    expect(alone(result.weave, "A")).toBe(`p\n${reformatted ? after : before}`);
  });

  test("each line keeps its author, and the base's become the formatter's", () => {
    const { weave } = play(
      "a.ts",
      "p( 1 )\n",
      ["A", "p( 1 )\na( 1 )\n"],
      ["B", "p( 1 )\na( 1 )\nb( 1 )\n"],
      ["F", "p(1);\na(1);\nb(1);\n", "format"],
    );
    expect(["A", "B", "F"].map((author) => alone(weave, author))).toEqual([
      "p( 1 )\na(1);\n",
      "p( 1 )\nb(1);\n",
      "p(1);\n",
    ]);
  });

  test("sorted lines keep their authors", () => {
    const { weave, removed } = playLines("m n", ["A", "m n 'a'"], ["F", '"a"; m n', "format"]);
    expect([removed, authorsOf(weave)]).toEqual([[], ["A"]]);
  });
});

describe("several files in one call", () => {
  const edit = (weave, words) => ({ weave, next: file(words && lines(words)), author: "B", how: "overwrite" });

  test("lines keep their authors through a rename", () => {
    const { weave } = playLines("p q x r", ["A", "p q a r"]);
    const [old, renamed] = recordTogether([edit(weave, undefined), edit(weaveOf("b.txt", undefined), "p q a r")]);
    expect([old.removed, renamed.removed, authorsOf(old.weave)]).toEqual([[], [], ["B"]]);
    expect(alone(renamed.weave, "B")).toBe(lines("p q x r"));
    expect(alone(renamed.weave, "A")).toEqual({ needs: ["B"] });
  });

  test("a block keeps its author in another file", () => {
    const { weave } = playLines("p", ["A", "p a1 _ a2"]);
    const [source, target] = recordTogether([edit(weave, "p"), edit(weaveOf("b.txt", file("q\n")), "q a1 _ a2")]);
    expect([source.removed, sharesOf(source.weave), sharesOf(target.weave).map(({ author }) => author)]).toEqual([
      [],
      [],
      ["A"],
    ]);
  });
});

test("an heir takes over lines, and its own rewrite of them leaves nothing beneath", () => {
  const weave = reassign(playLines("x", ["A", "a"], ["B", "b"]).weave, () => "B");
  expect(sharesOf(weave)).toMatchObject([{ author: "B", added: 1, removed: 1 }]);
  expect(currentOf(weave)).toEqual(file("b\n"));
});

test("lines that are put back undo their deletion, even where they could be drawn beside it", () => {
  const base = lines("top _ one end _ two end");
  const { weave, removed } = play("a.txt", base, ["A", lines("top _ two end")], ["B", `${base}more\n`]);
  expect([removed, alone(weave, "B"), without(weave, "A")]).toEqual([["A"], `${base}more\n`, `${base}more\n`]);
  expect(authorsOf(settle(weave, ["B"]))).toEqual([]);
});

test.each([
  ["rewritten", "p one a three q r s t", "p q r s t one a three"],
  ["rewritten at its start", "p a two three q r s t", "p q r s t a two three"],
  ["added to and cut", "p one three a q r s t", "p q r s t one three a"],
])("a move of a block that another has %s is whole without that change", (_, changed, moved) => {
  const { weave } = playLines("p one two three q r s t", ["A", changed, "edit"], ["B", moved, "edit"]);
  expect(select(weave, ["B"])).toEqual({ version: file(lines("p q r s t one two three")) });
  expect(select(weave, ["A"])).toEqual({ needs: ["B"] });
});

test("so is a move into a new file", () => {
  const { weave } = playLines("p q r s one two three", ["A", "p q r s one a three", "edit"]);
  const [, moved] = recordTogether([
    { weave, next: file(lines("p q r s")), author: "B", how: "overwrite" },
    { weave: weaveOf("b.txt", undefined), next: file(lines("one a three")), author: "B", how: "overwrite" },
  ]);
  expect([alone(moved.weave, "B"), moved.removed]).toEqual([lines("one two three"), []]);
});

test("one line that a save's new function shares with a dropped one has not moved", () => {
  const { weave } = playLines("p q r s", ["A", "a1 a2 return p q r s"], ["person", "p q r s b1 b2 return", "correct"]);
  expect(alone(weave, "person")).toBe(lines("p q r s b1 b2 return"));
  expect(alone(weave, "A")).toBe(lines("p q r s"));
});
