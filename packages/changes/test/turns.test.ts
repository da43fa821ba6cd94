import { describe, expect, test } from "bun:test";
import {
  authorsOf,
  baseOf,
  currentOf,
  discard,
  discardTogether,
  neededBy,
  needsOf,
  ownerOf,
  partial,
  reassign,
  record,
  recordTogether,
  select,
  settle,
  sharesOf,
  weaveOf,
  withNeeds,
} from "../src/index.ts";
import { alone, blame, change, file, lines, play, playLines, without } from "./support.ts";

const [A1, A2, A3] = ["1", "2", "3"].map((turn) => change("A", { turn }));

describe("an owner's later turn", () => {
  test.each([
    ["rewrites its line", "p q", "p a q", "p b q"],
    ["deletes its line", "p q", "p a1 a2 q", "p a1 q"],
    ["takes back all that it did", "p x q", "p a q", "p x q"],
    ["moves its block", "p q r", "a1 a2 p q r", "p q r a1 a2"],
    ["deletes its new file", undefined, "a", undefined],
  ])("%s, by tool or script, and can be discarded", (_, base, first, second) => {
    for (const how of ["edit", "overwrite"]) {
      const { weave } = playLines(base, [A1, first], [A2, second, how]);
      expect(discard(weave, [A2]).weave).toEqual(playLines(base, [A1, first]).weave);
      expect(sharesOf(reassign(weave, ownerOf))).toEqual(sharesOf(playLines(base, ["A", second]).weave));
    }
  });

  test("keeps nothing beneath when git wipes the file", () => {
    const { weave, removed } = playLines("p x", [A1, "p a"], [A2, "p x", "wipe"]);
    expect([removed, authorsOf(weave)]).toEqual([[A1], []]);
  });

  test("makes one run with the earlier for others, and not for the owner", () => {
    const steps = [
      [A1, "p a1"],
      [A2, "p a1 a2"],
    ];
    expect(alone(playLines("p", ...steps, ["B", "p a1 b a2"]).weave, "B")).toEqual({ needs: [A1] });
    expect(alone(playLines("p", ...steps, [A3, "p a1 b a2"]).weave, A3)).toBe(lines("p b"));
  });
});

describe("the person's work comes back", () => {
  test("after a session has wrapped it, and has typed the line that it replaced", () => {
    const fixed = "def f(x):\n    return fix(x)\n";
    const wrapped = "def f(x):\n    if x:\n        return fix(x)\n    return None\n";
    const { weave } = play("a.py", "def f(x):\n    return None\n", ["person", fixed, "correct"], ["A", wrapped]);
    expect([without(weave, "A"), alone(weave, "A")]).toEqual([fixed, { needs: ["person"] }]);
  });

  test.each([["one call"], ["two"]])("after a session has moved it to another file in %s", (calls) => {
    const before = [playLines("p", ["person", "p f1 f2", "correct"]).weave, weaveOf("b.txt", file("q\n"))];
    const edits = ["p", "q f1 f2"].map((words, at) => ({
      weave: before[at],
      next: file(lines(words)),
      author: "A",
      how: "edit",
    }));
    const moved = (calls === "two" ? edits.map(record) : recordTogether(edits)).map(({ weave }) => weave);
    expect(discardTogether(moved, ["A"]).map(({ weave }) => weave)).toEqual(before);
    if (calls !== "two") expect(blame(discard(moved[1], ["A"]).weave)).toEqual(["|q\n", "person|f1\n", "person|f2\n"]);
  });

  test("after a session has deleted its file, which meanwhile is in nobody's commit", () => {
    const { weave } = playLines(undefined, ["person", "notes", "correct"], ["A", undefined]);
    expect([sharesOf(weave), alone(weave, "person"), settle(weave, ["person"])]).toEqual([[], undefined, weave]);
    expect([without(weave, "A"), authorsOf(settle(weave, ["A"]))]).toEqual(["notes\n", []]);
  });

  test("from a stash, beside a session's deletion", () => {
    const { weave: stashed } = playLines("p x y=1 q", ["A", "p y=1 q"], ["person", "p y=2 q", "correct"]);
    const top = record({
      weave: weaveOf("a.txt", baseOf(stashed)),
      next: file(lines("t p x y=1 q")),
      author: "B",
      how: "edit",
    });
    for (const [weave, words] of [
      [weaveOf("a.txt", baseOf(stashed)), "p y=2 q"],
      [top.weave, "t p y=2 q"],
    ]) {
      const popped = record({
        weave,
        next: file(lines(words)),
        author: "person",
        how: "correct",
        earlier: [stashed],
      }).weave;
      expect([alone(popped, "A"), alone(popped, "person")]).toEqual([lines("p y=1 q"), lines("p x y=2 q")]);
    }
  });
});

test.each([["p new q"], ["p n1 n2 n3 q"], ["p call(new) q"]])("a save of %p over a whole run removes it", (saved) => {
  const { weave, removed, rewritten } = playLines("p q", ["A", "p call(a) one two q"], ["person", saved, "correct"]);
  expect([removed, rewritten, authorsOf(weave)]).toEqual([["A"], [], ["person"]]);
});

describe("among repeated lines", () => {
  const routine = (name, more = "") => `function ${name}() {\n  ${name}1();\n  return null;\n${more}}\n`;

  test("a line in another's new function is not drawn into the function above it", () => {
    const steps = [
      ["A", `${routine("f")}\n${routine("g")}`],
      ["B", `${routine("f")}\n${routine("g", "  b();\n")}`],
    ];
    expect(alone(play("a.js", routine("f"), ...steps).weave, "B")).toEqual({ needs: ["A"] });
  });

  test("deleting another's new function leaves the base's lines alone", () => {
    const [base, mine] = ["def f():\n    return 1\n\ndef g():\n", "def mine():\n    return 1\n\n"];
    const { weave } = play("a.py", base, ["person", base.replace("def g", `${mine}def g`), "correct"], ["A", base]);
    expect(alone(weave, "A")).toBe(base);
  });

  test("a new function does not come back from an old one that ends alike", () => {
    const earlier = [play("a.js", "", ["A", routine("first")]).weave];
    const edit = { weave: weaveOf("a.js", file("")), next: file(routine("second")), author: "B", how: "overwrite" };
    expect(authorsOf(record({ ...edit, earlier }).weave)).toEqual(["B"]);
  });
});

describe("dependencies", () => {
  const renamed = [
    [A1, "p total(1) total(2) q"],
    ["B", "p sum(1) sum(2) q"],
  ];

  test("give their lines, and what is needed", () => {
    const { weave } = playLines("p total(1) q", ...renamed, ["C", "p sum(1) sum(2,3) q"]);
    expect(needsOf(weave, ["C"])).toEqual([{ author: "C", needs: "B", lines: [[3, 3]] }]);
    expect(neededBy(weave, [A1])).toEqual([{ author: "B", needs: A1, lines: [[3, 3]] }]);
    expect(withNeeds(weave, ["C"])).toEqual(["C", "B", A1]);
  });

  test("end when the rewritten line is deleted", () => {
    const { weave } = playLines("p total(1) q", ...renamed, [A2, "p sum(1) q"]);
    expect([alone(weave, "B"), alone(weave, A1, A2)]).toEqual([lines("p sum(1) q"), lines("p total(1) q")]);
    expect([without(weave, "B"), without(weave, A1, A2)]).toEqual([lines("p total(1) q"), lines("p sum(1) q")]);
    expect([without(weave, A2), authorsOf(settle(weave, ["B"]))]).toEqual([lines("p sum(1) sum(2) q"), []]);
  });

  test("let a rename go first", () => {
    const { weave, taken, left } = partial(playLines("p total(1) q", ...renamed).weave, ["B"], () => "first");
    expect([select(weave, taken), left]).toEqual([
      { version: file(lines("p sum(1) q")) },
      [{ author: "B", needs: A1, lines: [[3, 3]] }],
    ]);
    expect(blame(settle(weave, taken))).toEqual(["|p\n", "|sum(1)\n", "B|sum(2)\n", "|q\n"]);
  });

  test("that form a cycle are taken in turn", () => {
    let { weave } = playLines("p q", ["A", "a p q"], ["B", "a p q b"], ["B", "a2 p q b"], ["A", "a2 p q b2"]);
    expect([alone(weave, "A"), alone(weave, "B")]).toEqual([{ needs: ["B"] }, { needs: ["A"] }]);
    const commits = ["A", "B", "A"].map((author) => {
      const part = partial(weave, [author], () => "taken");
      weave = settle(part.weave, part.taken);
      return baseOf(weave).text;
    });
    expect(commits).toEqual(["a p q", "a2 p q b", "a2 p q b2"].map(lines));
  });

  test("keep a later change whole, but do not hold a repair in place", () => {
    const { weave } = play("a.ts", "run();\n", [A1, "if (a) {\nrun();\n"], [A2, "if (a) {\nrun();\n}\n"]);
    expect([without(weave, A1), without(weave, A2)]).toEqual([{ neededBy: [A2] }, "if (a) {\nrun();\n"]);
    expect(currentOf(partial(weave, [A2], () => "taken").weave)).toEqual(currentOf(weave));
    expect(partial(weave, [A2], () => "taken").taken).toEqual([]);
  });
});
