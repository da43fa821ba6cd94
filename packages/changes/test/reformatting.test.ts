import { describe, expect, test } from "bun:test";
import { authorsOf, isReformatting } from "../src/index.ts";
import { alone, blame, file, play } from "./support.ts";

const authorsByLine = (weave) => blame(weave).map((line) => line.split("|")[0]);

test.each([
  ["a.ts", "f('it\\'s', x => x)\n", `f(\n  "it's",\n  (x) => x,\n);\n`, true],
  ["a.ts", "// don't\nf('a') // isn't\n", `// don't\nf("a"); // isn't\n`, true],
  ["a.ts", "s.split(/['\"]/,'a')\n", `s.split(/['"]/, "a");\n`, true],
  ["a.ts", "type T = A | B\nx = {'a': 1}\n", "type T =\n  | A\n  | B;\nx = { a: 1 };\n", true],
  ["a.ts", "join(',')\n", "join(';')\n", false],
  ["a.ts", "say('a b')\n", "say('a  b')\n", false],
  ["a.ts", "say('(a)')\n", "say('a')\n", false],
  ["a.ts", "say('a')\n", "say(a)\n", false],
  ["a.ts", "x = `\n  a,\n`\n", "x = `\n  a;\n`\n", false],
  ["a.ts", "new Date\n", "newDate\n", false],
  ["a.ts", "a + b\n", "a - b\n", false],
  ["a.py", "if a:\n  f()\n", "if a:\n    f()\n", true],
  ["a.py", "if a: f()\n", "if a:\n    f()\n", true],
  ["a.py", "if a:\n    f()\n    g()\n", "if a:\n    f()\ng()\n", false],
  ["a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n", false],
  ["Makefile", "a:\n\tb\n", "a:\n  b\n", false],
])("in %s, %p to %p is reformatting: %p", (path, before, after, expected) => {
  expect(isReformatting(path, file(before), file(after))).toBe(expected);
  const { weave, reformatted } = play(path, "", ["A", before], ["B", after, "overwrite"]);
  expect([reformatted, authorsOf(weave).includes("B")]).toEqual([expected, !expected]);
});

describe.each(["format", "overwrite", "correct"])("a line that is split (%s)", (how) => {
  test.each([
    ["a.ts", "return a && b;\n", "return (\n  a &&\n  b\n);\n"],
    ["a.ts", "const x = await f(g(a));\n", "const x = await f(\n  g(\n    a,\n  ),\n);\n"],
    ["a.py", "x = a + b\n", "x = (\n    a\n    + b\n)\n"],
  ])("has one author for all its pieces: %s %p", (path, line, pieces) => {
    const [above, below] = ["go(\n", ")\nstop()\n"].map((text) => (path === "a.py" ? "pass\n" : text));
    const result = play(path, above + below, ["A", above + line + below], ["F", above + pieces + below, how]);
    expect(result).toMatchObject({ reformatted: true, removed: [], rewritten: [] });
    expect([authorsOf(result.weave), alone(result.weave, "A")]).toEqual([["A"], above + pieces + below]);
  });
});

test("so has the person's correction of it", () => {
  const corrected = "send(\n  first,\n  second,\n  third,\n);\n";
  const { weave } = play("a.ts", "", ["A", "send(first, second);\n"], ["person", `${corrected}mine();\n`, "correct"]);
  expect([alone(weave, "A"), alone(weave, "person")]).toEqual([corrected, "mine();\n"]);
});

test("a known formatter may also respell, join strings and sort", () => {
  const before = "import b\nimport a\nx = 0XAB + 1.50\nfail(f'one '\n     f'two')\n";
  const after = 'import a\nimport b\n\nx = 0xAB + 1.5\nfail(f"one two")\n';
  const { weave, reformatted } = play("a.py", "", ["A", before], ["F", after, "format"]);
  expect([reformatted, authorsOf(weave)]).toEqual([true, ["A"]]);
});

test("what a formatter's run changes besides is a change, and a loss", () => {
  const steps = [
    ["A", "import { a } from 'a'\n"],
    ["B", "import { a } from 'a'\nimport { b } from 'b'\nlet x = b(',')\nb( x )\n"],
    ["F", `import { b } from "b";\nconst x = b(",");\nb(x);\n`, "format"],
  ];
  const { weave, ...result } = play("a.ts", "", ...steps);
  expect(result).toMatchObject({ reformatted: false, removed: ["A"], rewritten: ["B"] });
  expect(authorsByLine(weave)).toEqual(["B", "F", "B"]);
});

test("reformatted lines within a larger change keep their authors", () => {
  const next = 'first();\nsend(\n  "a",\n  b,\n);\nlast();\n';
  const { weave, ...result } = play("a.ts", "", ["A", "send('a', b)\n"], ["B", next, "overwrite"]);
  expect(result).toMatchObject({ reformatted: false, removed: [], rewritten: [] });
  expect(authorsByLine(weave)).toEqual(["B", "A", "A", "A", "A", "B"]);
});

test.each([["edit"], ["overwrite"], ["correct"]])("a reformatted line's deletion (%s) is its deleter's", (how) => {
  const steps = [
    ["A", "one();\ntwo();\nthree();\n", "format"],
    ["B", "one();\nthree();\n", how],
  ];
  const { weave } = play("a.ts", "one()\ntwo()\nthree()\n", ...steps);
  expect(alone(weave, "B")).toBe("one()\nthree()\n");
  expect(alone(weave, "A")).toMatch(/^one\(\);\ntwo\(\);?\nthree\(\);\n$/);
});
