import { afterAll, describe, expect, test } from "bun:test";
import { analyse } from "../src/index.ts";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

describe("when git fails", () => {
  const BROKEN = "echo broken > .git/index";

  test.each([
    ["git reset --hard", ["discard /*"]],
    ["git reset --hard other", ["discard /*"]],
    ["git stash", ["discard /*"]],
    ["git clean -fd", ["discard /*"]],
    ["git checkout -- src", ["discard src/*"]],
    ["git restore src/a.ts", ["discard src/a.ts"]],
    ["git add 'docs/*.md'", ["stage docs/*"]],
    ["git commit -am x", ["commit /*"]],
    ["git pull --autostash", ["discard /*"]],
  ])("%s reaches all that it might", (command, effects) => {
    using scratch = new Scratch(BROKEN);
    expect(scratch.effects(command)).toEqual(effects);
    expect(scratch.analyse(command).doubt).toMatch(/^git \S+ failed$/);
  });

  test("a listing may name any file", () => {
    using scratch = new Scratch(BROKEN);
    const analysis = scratch.analyse("git ls-files | xargs rm");
    expect([scratch.reachesTheirs(analysis), analysis.doubt]).toEqual([true, "git status failed"]);
  });

  test.each(["git status", "git switch other", "git branch x", "rm src/a.ts"])("%s is in no doubt", (command) => {
    using scratch = new Scratch(BROKEN);
    expect(scratch.analyse(command).doubt).toBeUndefined();
  });
});

test.each([
  ["for n in {1..70}; do git add lib/$n; done; git reset --hard", /64 questions/],
  ["rm src/{b,{1..20000}}.ts", /more text/],
  ["for a in {1..999}; do for b in {1..999}; do :; done; done; for f in src/b.ts; do rm $f; done", /too many steps/],
])("a limit gives doubt: %s", (command, reason) => {
  using scratch = new Scratch();
  const analysis = scratch.analyse(command);
  expect(analysis.doubt).toMatch(reason);
  expect(scratch.reachesTheirs(analysis)).toBe(true);
});

test("past the deadline git is not asked, and a sweep reaches everything", () => {
  using scratch = new Scratch();
  const late = (command: string) => analyse(command, { ...scratch.host, deadline: 1 });
  expect(late("git reset --hard")).toMatchObject({
    doubt: "time ran out",
    effects: [{ path: scratch.root, tree: true }],
  });
  expect(late("cat src/a.ts")).toMatchObject({ doubt: undefined, writes: "none" });
  expect(scratch.asked).toEqual([]);
});

describe("among very many files, only the uncommitted ones are followed", () => {
  let scratch: Scratch | undefined;
  afterAll(() => scratch?.[Symbol.dispose]());
  const LARGE = "mkdir many; (cd many; touch {1..5100}.ts); git add many; git commit -qm many; cp src/a.ts many/b.ts";
  const EDITED = ["src/a.ts", "src/b.ts"];
  const NEW = ["many/b.ts", "src/new-a.ts", "src/new-b.ts"];

  test.each([
    ["git ls-files '*.ts' | xargs sed -i s/a/b/", EDITED],
    ["git grep -l base -- '*.ts' | xargs sed -i s/a/b/", EDITED],
    ["git ls-files | sort | tail -n 9 | grep -F .ts | xargs rm", ["docs/b notes.md", ...EDITED]],
    ["find . -name '*.ts' -exec sed -i s/a/b/ {} +", [...EDITED, ...NEW]],
    ["grep -rl 'new b' . | xargs rm", ["src/new-b.ts"]],
    ["rm */*.ts", [...EDITED, ...NEW]],
    ["eslint --fix .", [...EDITED, ...NEW]],
    ["cp -r many/. src", ["src/b.ts"]],
  ])(
    "%s",
    (command, names) => {
      scratch ??= new Scratch(LARGE);
      expect(scratch.effects(command).map((effect) => effect.replace(/^\w+ |\*$/g, ""))).toEqual(names.toSorted());
      expect(scratch.analyse(command)).toMatchObject({ writes: "unknown", doubt: undefined });
    },
    60_000,
  );
});
