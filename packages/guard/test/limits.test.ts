import { afterAll, expect, test } from "bun:test";
import { Grammar } from "./grammar.ts";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

const nest = (open: string, close: string, depth: number): string =>
  `${open.repeat(depth)}rm src/b.ts${close.repeat(depth)}`;

test("a command past 1 MiB reaches everything", () => {
  using scratch = new Scratch();
  const padded = (bytes: number): string => "rm src/b.ts #".padEnd(bytes, "x");
  expect(scratch.effects(padded(1024 * 1024))).toEqual(["delete src/b.ts"]);
  expect(scratch.analyse(padded(1024 * 1024 + 1))).toMatchObject({
    doubt: "the command is longer than 1 MiB",
    writes: "unknown",
    effects: [{ kind: "discard", path: scratch.root, tree: true }],
  });
});

test.each([
  ["( ", " )"],
  ["{ ", "; }"],
  ["echo $(", ")"],
  ["if true; then ", "; fi"],
  ["env ", ""],
  ["eval ", ""],
])("nesting `%s` stops at 64 levels", (open, close) => {
  using scratch = new Scratch();
  expect(scratch.effects(nest(open, close, 64))).toEqual(["delete src/b.ts"]);
  for (const depth of [65, 20_000]) {
    expect(scratch.analyse(nest(open, close, depth))).toMatchObject({
      doubt: "the command nests more than 64 levels deep",
      effects: [{ kind: "discard", path: scratch.root, tree: true }],
    });
  }
});

test.each([
  ["braces", `echo ${"{a,b}".repeat(60)} {1..99999999999}`],
  ["nested loops", "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do :; done; done; done"],
  ["an endless loop", "while true; do sleep 1 && break; done"],
  ["recursion", "f() { f | f & }; f"],
  [
    "calls that double",
    `f0() { :; }; ${Array.from({ length: 40 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }; `).join("")}f40`,
  ],
  ["text that doubles", `x=aaaa; ${"x=$x$x; ".repeat(60)}:`],
  ["a file made of itself", "cat f > f; rm $(cat f)"],
  ["a link to itself", "ln -s loop loop; echo > loop"],
  ["a pattern that backtracks", `case ${"a".repeat(200)} in ${"*a".repeat(40)}b) ;; esac`],
  ["a large heredoc", `cat > big.txt <<'EOF'\n${"a line (with $(text))\n".repeat(40_000)}EOF\n:`],
])("what follows %s is still seen", (_name, command) => {
  using scratch = new Scratch();
  expect(scratch.effects(`${command}; rm src/b.ts`)).toContain("delete src/b.ts");
});

test("mangled commands never make the analysis throw", () => {
  using scratch = new Scratch();
  const debris = [
    ..."'\"`\\(){}[]<>|&;$*?!#=~-\n\0\uFFFF\uD800",
    "$(",
    "${",
    "<<",
    "((",
    "[[",
    "--",
    " constructor ",
    " __proto__ ",
    "",
  ];
  for (let seed = 0; seed < Number(process.env.GUARD_RUNS ?? 1000); seed++) {
    const grammar = new Grammar(seed);
    const characters = [...grammar.command()];
    for (let cuts = grammar.pick([1, 2, 4]); cuts > 0; cuts--) {
      characters[grammar.pick([...characters.keys()])] = grammar.pick(debris);
    }
    const command = characters.join("");
    expect(() => scratch.analyse(command), `seed ${seed}: ${command}`).not.toThrow();
  }
});
