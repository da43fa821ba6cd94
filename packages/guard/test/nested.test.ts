import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

const SUBMODULE = `git clone -q . ../origin; git -c protocol.file.allow=always submodule add -q "$PWD/../origin" sub
git commit -qm sub; echo work >> sub/README.md`;
const WORKTREE = "git worktree add -q sub other; echo work >> sub/README.md";
const REPOSITORY = "git init -q sub; echo work > sub/README.md";

test.each([
  [SUBMODULE, "git reset --hard", false],
  [SUBMODULE, "git reset --hard --recurse-submodules", true],
  [SUBMODULE, "git -c submodule.recurse=true checkout -f", true],
  [SUBMODULE, "git restore --recurse-submodules .", true],
  [SUBMODULE, "git restore --recurse-submodules src", false],
  [SUBMODULE, "git submodule update --init", false],
  [SUBMODULE, "git submodule update --force", true],
  [SUBMODULE, "git submodule foreach git reset --hard", true],
  [SUBMODULE, "git submodule foreach 'git status'", false],
  [SUBMODULE, "git submodule deinit -f sub", true],
  [SUBMODULE, "git rm -f sub", true],
  [REPOSITORY, "git clean -fdx", false],
  [REPOSITORY, "git clean -ffd", true],
  [REPOSITORY, "git clean -f -f -d -e sub", false],
  [WORKTREE, "git clean -ffd", true],
  [WORKTREE, "git worktree remove sub", false],
  [WORKTREE, "git worktree remove --force sub", true],
])("%#: work in a nested repository", (setUp, command, lost) => {
  using scratch = new Scratch(setUp);
  const file = join(scratch.root, "sub/README.md");
  const { effects } = scratch.analyse(command);
  const found = effects.some(({ path, tree }) => path === file || (tree && file.startsWith(`${path}/`)));
  scratch.run(command);
  const kept = existsSync(file) && readFileSync(file, "utf8").includes("work");
  expect({ command, found, lost: !kept }).toEqual({ command, found: lost, lost });
});

test("a clean gives the ignored files that it would remove", () => {
  using scratch = new Scratch("echo x > dist/keep.js; echo x > 'é \".log'");
  expect(scratch.effects("git clean -fdX")).toEqual(["delete dist/*", 'delete é ".log*']);
  expect(scratch.effects("git clean -fdx -e dist/keep.js dist")).toEqual(["delete dist/out.js*"]);
});
