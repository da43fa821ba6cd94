import { describe, expect, test } from "bun:test";
import { authorsOf, carry, currentOf, discard, rebase, sharesOf, undo } from "../src/index.ts";
import { alone, file, play, without } from "./support.ts";

const object = (names) => Object.fromEntries(names.map((name) => [name, "^1.0.0"]));
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

const LISTS = [
  ["an import", "a.ts", (names) => `import { ${names.join(", ")} } from "m";\nrun();\n`],
  ["a wrapped import", "a.ts", (names) => `import {\n${names.map((name) => `  ${name},\n`).join("")}} from "m";\n`],
  ["a wrapped export with CRLF", "a.js", (names) => `export {\r\n  ${names.join(",\r\n  ")}\r\n};\r\n`],
  ["a Python import", "a.py", (names) => `from m import ${names.join(", ")}\n`],
  ["a wrapped Python import", "a.py", (names) => `from m import (\n    ${names.join(",\n    ")},\n)\n`],
  ["a JSON object", "package.json", (names) => json({ name: "x", dependencies: object(names) })],
  ["a JSON object on one line", "a.json", (names) => JSON.stringify(object(names))],
  [
    "JSON with comments",
    "a.json",
    (names) =>
      `{\n  ${names.map((name) => `"${name}": 1`).join(",\n  ")} // last\n}\n`.replace(" // last\n", "\n  // more\n"),
  ],
];

describe.each(LISTS)("%s", (_, path, textOf) => {
  const text = (names) => textOf([...names]);
  const only = (names, kept) => text([...names].filter((name) => kept.includes(name)));

  // A adds a and then c, and B adds b.
  test.each(["mabc", "bacm", "abmc", "cmba"])("comes apart from %s", (all) => {
    const steps = [
      ["A", only(all, "ma")],
      ["B", only(all, "mab")],
      ["A", text(all)],
    ];
    expect(play(path, text("m"), ...steps.slice(0, 2))).toMatchObject({ rewritten: [], removed: [] });
    const { weave, rewritten, removed } = play(path, text("m"), ...steps);
    expect([rewritten, removed]).toEqual([[], []]);

    for (const [author, own, other, others] of [
      ["A", "mac", "B", "mb"],
      ["B", "mb", "A", "mac"],
    ]) {
      const sorted = (version) => [...version].sort().join("");
      expect(sorted(alone(weave, author))).toBe(sorted(only(all, own)));
      expect(without(weave, other)).toBe(alone(weave, author));
      const base = file(alone(weave, author));
      const moved = rebase(weave, { base, working: currentOf(weave), author: "unknown" });
      expect([moved.committed, authorsOf(moved.weave)]).toEqual([[author], [other]]);
      expect(sorted(without(weave, author))).toBe(sorted(only(all, others)));
    }
    expect(alone(weave, "B")).toBe(only(all, "mb"));
  });

  test("taking out another's item harms that author alone", () => {
    const { rewritten, removed } = play(path, text("m"), ["A", text("ma")], ["B", text("mab")], ["C", text("mb")]);
    expect([...rewritten, ...removed]).toEqual(["A"]);
  });

  test("an author who takes out its own item has no part left", () => {
    const { weave } = play(path, text("m"), ["A", text("ma")], ["B", text("mab")], ["A", text("mb")]);
    expect(authorsOf(weave)).toEqual(["B"]);
  });

  test("merges with an item from upstream", () => {
    const { weave } = carry(play(path, text("m"), ["A", text("ma")]).weave, file(text("mu")));
    expect([text("mau"), text("mua")]).toContain(currentOf(weave).text);
  });

  test("a discarded item comes back beside a newer one", () => {
    const before = play(path, text("m"), ["A", text("am")]).weave;
    const now = play(path, text("m"), ["B", text("mb")]).weave;
    const { weave } = undo(now, { before, after: discard(before, ["A"]).weave });
    expect([currentOf(weave).text, alone(weave, "A"), alone(weave, "B")]).toEqual(["amb", "am", "mb"].map(text));
  });
});

test.each([
  ["was empty", { name: "x", dependencies: {} }],
  ["the first of them added", { name: "x" }],
])("keys come apart in an object that %s", (_, base) => {
  const text = (...names) => json({ name: "x", dependencies: object(names) });
  const { weave, rewritten } = play("package.json", json(base), ["A", text("a", "c")], ["B", text("a", "b", "c")]);
  expect([rewritten, alone(weave, "A"), alone(weave, "B")]).toEqual([[], text("a", "c"), text("b")]);
  const moved = rebase(weave, { base: file(text("b")), working: currentOf(weave), author: "unknown" });
  expect(sharesOf(moved.weave)).toMatchObject([
    {
      author: "A",
      lines: [
        [4, 4],
        [6, 6],
      ],
    },
  ]);
});

test("names come apart in an import that one author added and a formatter wrapped", () => {
  const { weave } = play(
    "a.ts",
    "run();\n",
    ["A", 'import { a } from "m";\nrun();\n'],
    ["B", 'import { a, b } from "m";\nrun();\n'],
    ["F", 'import {\n  a,\n  b,\n} from "m";\nrun();\n', "format"],
  );
  expect(alone(weave, "A")).toBe('import { a } from "m";\nrun();\n');
  expect(alone(weave, "B")).toBe('import {\n  b,\n} from "m";\nrun();\n');
  expect(sharesOf(weave).find(({ author }) => author === "A").lines).toEqual([[2, 2]]);
});

test("other lines are never merged by words", () => {
  const { weave, rewritten } = play(
    "a.ts",
    "if (a) go();\n",
    ["A", "if (a && b) go();\n"],
    ["B", "if (a && b || admin) go();\n"],
  );
  expect([rewritten, alone(weave, "B")]).toEqual([["A"], { needs: ["A"] }]);
});

test("a file that parses whole must parse in part", () => {
  const { weave } = play("a.ts", "run();\n", ["A", "if (a) {\nrun();\n"], ["B", "if (a) {\nrun();\n}\n"]);
  expect([alone(weave, "B"), alone(weave, "A")]).toEqual([{ needs: ["A"] }, { needs: ["B"] }]);
});

test("keys come apart in a lock file, whose objects all look alike", () => {
  const lock = (...names) => {
    const sorted = names.toSorted();
    const entries = (prefix, value) => sorted.map((name) => [prefix + name, value]);
    const root = { name: "x", version: "1.0.0", ...(names.length > 0 && { dependencies: object(sorted) }) };
    const installed = entries("node_modules/", { version: "1.0.0", license: "MIT", engines: { node: ">=18" } });
    return json({ packages: Object.fromEntries([["", root], ...entries("../", { version: "1.0.0" }), ...installed]) });
  };
  for (const base of [[], ["m"]]) {
    for (const [a, b] of ["ab", "ba", "az", "za", "yz", "zy"]) {
      const [ours, theirs, both] = [lock(...base, a), lock(...base, b), lock(...base, a, b)];
      const { weave } = play("lock.json", lock(...base), ["A", ours, "overwrite"], ["B", both, "overwrite"]);
      expect([alone(weave, "A"), alone(weave, "B"), without(weave, "A")]).toEqual([ours, theirs, theirs]);
      for (const [committed, left] of [
        [ours, "B"],
        [theirs, "A"],
      ]) {
        const moved = rebase(weave, { base: file(committed), working: file(both), author: "unknown" });
        expect([authorsOf(moved.weave), moved.removed]).toEqual([[left], []]);
      }
    }
  }
});

test("any three dependencies come apart in a manifest and its lock file, whoever commits or discards first", () => {
  const sectionOf = (names) => names.length > 0 && { dependencies: object(names.toSorted()) };
  const dev = { devDependencies: object(["husky", "typescript"]) };
  const entryOf = (name) => [
    `node_modules/${name}`,
    { version: "1.0.0", resolved: name, license: "MIT", ...(name < "o" && { engines: { node: ">=18" } }) },
  ];
  const installed = (names) => Object.fromEntries([...names, "husky", "typescript"].sort().map(entryOf));
  const files = {
    manifest: (names) => json({ name: "x", ...dev, ...sectionOf(names) }),
    lock: (names) => json({ packages: { "": { name: "x", ...sectionOf(names), ...dev }, ...installed(names) } }),
  };
  const orders = (names) =>
    names.length === 0 ? [[]] : names.flatMap((name) => orders(but(names, name)).map((rest) => [name, ...rest]));
  const but = (names, left) => names.filter((name) => name !== left);

  for (const [kind, text] of Object.entries(files)) {
    for (const names of [...orders(["a", "n", "z"]), ...orders(["a", "b", "c"]), ...orders(["x", "y", "z"])]) {
      const steps = names.map((name, at) => [name, text(names.slice(0, at + 1)), "overwrite"]);
      for (const order of orders(names)) {
        let { weave } = play("a.json", text([]), ...steps);
        const committed = [];
        for (const name of order) {
          const scene = `${kind} ${names} ${order} ${name}`;
          expect(without(weave, name), scene).toBe(text(but(names, name)));
          committed.push(name);
          expect(alone(weave, name), scene).toBe(text(committed));
          weave = rebase(weave, { base: file(text(committed)), working: currentOf(weave), author: "unknown" }).weave;
          expect(authorsOf(weave).sort(), scene).toEqual(order.slice(committed.length).sort());
        }
      }
    }
  }
});

test("a script that renames another's item rewrites it, and loses nothing", () => {
  const text = (name) => `import { a, ${name} } from "m";\nrun();\n`;
  const { weave, rewritten, removed } = play("a.ts", "run();\n", ["A", text("sum")], ["B", text("total"), "overwrite"]);
  expect([rewritten, removed, alone(weave, "A"), alone(weave, "B")]).toEqual([
    ["A"],
    [],
    text("sum"),
    { needs: ["A"] },
  ]);
});
