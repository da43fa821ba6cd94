import { afterAll, expect, test } from "bun:test";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

const SCRIPTS = {
  pretest: "tsc --noEmit",
  test: "vitest run",
  lint: "eslint . && biome check",
  check: "npm run lint && run-s test",
  format: "prettier --write .",
  wipe: "rm -r docs",
  e2e: "playwright test",
  poste2e: "node report.js",
  again: "npm run again",
};
// As an editor on Windows may save it.
const PACKAGE = `printf '\\357\\273\\277%s\\r\\n' '${JSON.stringify({ scripts: SCRIPTS })}' > package.json; echo '{}' > tsconfig.json`;

test.each([
  "npx vitest run src/a.test.ts 2>&1 | tail -20",
  "bunx tsc --noEmit -p .",
  "pnpm exec jest --ci",
  "pnpm --filter web exec vitest run",
  "node --import tsx --test",
  "bun test",
  "uv run python -m pytest -x --fixtures",
  ".venv/bin/python3.12 -m mypy .",
  "ruff check . && black --check .",
  "go vet ./... && go test ./... && go build ./...",
  "cargo +nightly clippy --all-targets && cargo fmt --check",
  "npm test -- --reporter=dot",
  "cd src && npm run --silent check",
  "yarn lint",
  "pnpm run test",
  "bun run lint",
])("only checks, with no child: %s", (command) => {
  using scratch = new Scratch(PACKAGE);
  expect(scratch.analyse(command)).toMatchObject({ writes: "none", runsCode: true, formatsOnly: false });
  expect(scratch.asked).toEqual([]);
});

test.each([
  "npx jest -u",
  "npm test -- --update",
  "pytest --snapshot-update",
  "go test ./... -update",
  "INSTA_UPDATE=always cargo test",
  "cargo clippy --fix",
  "npm run lint -- --write",
  "npx tsc",
  "go generate ./...",
  "npm run e2e",
  "npm run missing",
  "npm run again",
  "pnpm -r test",
  "npm run format && eslint --fix .",
  "gh run download 1",
])("may write anything: %s", (command) => {
  using scratch = new Scratch(PACKAGE);
  expect(scratch.analyse(command)).toMatchObject({ writes: "unknown", formatsOnly: false });
});

test.each(["npm run format", "npx prettier -w . && npm test", "cargo fmt -p app"])("only formats: %s", (command) => {
  using scratch = new Scratch(PACKAGE);
  expect(scratch.analyse(command)).toMatchObject({ writes: "unknown", formatsOnly: true });
});

test("a package script has the effects of its text, from the package's folder", () => {
  using scratch = new Scratch(PACKAGE);
  expect(scratch.effects("cd src && npm run wipe")).toEqual(["delete docs/*"]);
});

test("gh only reads, unless it switches branch", () => {
  using scratch = new Scratch();
  expect(scratch.analyse("gh pr view 1 && gh pr create -f && gh api user").writes).toBe("none");
  expect(scratch.analyse("gh pr checkout 1")).toMatchObject({ movesHead: true, effects: [] });
  expect(scratch.effects("gh pr checkout 1 --force")).toContain("discard src/b.ts*");
});

test.each([
  "agents run -- npm install",
  "agents run --head -- sh -c 'git reset --hard; git commit -am x; rm -r src; find . | xargs rm'",
  "agents commit -m 'rm -r src' && agents discard -- src && agents pull",
])("authors nothing: %s", (command) => {
  using scratch = new Scratch();
  expect(scratch.analyse(command)).toMatchObject({ writes: "none", effects: [], gitVerbs: [], invokesCli: true });
});

test("inside agents run, paths that lead into the checkout are judged", () => {
  using scratch = new Scratch();
  expect(scratch.effects('agents run -- rm src/a.ts "$PWD/src/b.ts"')).toEqual(["delete src/b.ts"]);
  expect(scratch.effects(`agents run -- git -C ${scratch.root} restore docs`)).toEqual(["discard docs/b notes.md*"]);
  expect(scratch.effects("agents run -- date > src/b.ts")).toEqual(["write src/b.ts"]);
});
