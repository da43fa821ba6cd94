import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { readCodexPatch } from "../src/index.ts";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

const DIFF = "--- a/src/b.ts\n+++ b/src/b.ts\n@@ -1,2 +1,3 @@\n base src/b.ts\n+new é\n edit\n";

test.each([
  ["cat > src/b.ts <<'EOF'\n$one\n\ttwo é\nEOF", undefined],
  ["x=1; cat <<EOF >> src/b.ts\n$x \\$x\nEOF", "append"],
  ["printf '%s\\n' a b >> src/b.ts; echo -n c >> src/b.ts", "append"],
  ["echo a > src/b.ts; echo b >> src/b.ts", undefined],
  ["echo a | tee -a src/b.ts > /dev/null", "append"],
  [": > src/b.ts", undefined],
  ["cp src/a.ts src/b.ts", undefined],
  ["grep -v edit src/b.ts > tmp && mv tmp src/b.ts", undefined],
  ["cat src/a.ts > tmp; cat src/b.ts > src/a.ts; cat tmp > src/b.ts", undefined],
  [`git apply <<'EOF'\n${DIFF}EOF`, "patch"],
  [`patch -p1 <<'EOF'\n${DIFF}EOF`, "patch"],
  ["git diff src/b.ts | git apply -R", undefined],
] as const)("the foreseen content is the real one: %s", (command, how) => {
  using scratch = new Scratch();
  const path = join(scratch.root, "src/b.ts");
  const writes = scratch.analyse(command).effects.filter((effect) => effect.path === path);
  const foreseen = writes.map((effect) => [effect.how, effect.apply?.(readFileSync(path))?.toString()]);
  scratch.run(command);
  expect(foreseen).toEqual([[how, readFileSync(path, "utf8")]]);
});

test.each([
  ["date > src/b.ts", undefined],
  ["find lib > src/b.ts", undefined],
  ["date >> src/b.ts", "append"],
  ["printf '\\xff' > src/b.ts", undefined],
  ["sed -i s/a/b/ src/b.ts; echo x >> src/b.ts", "in_place"],
  ["perl -pi -e s/a/b/ src/b.ts", "in_place"],
  ["eslint --fix src/b.ts", "in_place"],
  ["biome check --write src/b.ts", "in_place"],
  ["biome format --write src/b.ts", "format"],
  ["npx prettier --write .", "format"],
] as const)("the content cannot be foreseen: %s", (command, how) => {
  using scratch = new Scratch();
  const writes = scratch.analyse(command).effects.filter(({ path }) => path.endsWith("src/b.ts"));
  expect(writes.map((effect) => [effect.how, effect.apply])).toEqual([[how, undefined]]);
});

test.each([
  ["@@\n a\n-b\n+B", "a\nb\nc\nb\n", "a\nB\nc\nb\n"],
  ["@@ c\n-b\n+B", "a\nb\nc\nb\n", "a\nb\nc\nB\n"],
  ["@@\n-b\n+B\n*** End of File", "b\nb\n", "b\nB\n"],
  ["-a\n+A\n@@\n-c\n+C", "a\nb\nc", "A\nb\nC\n"],
  ["@@\n+z", "a\n", "a\nz\n"],
  ["@@\n-a - 'b'\n+x", "  a – ‘b’ \n", "x\n"],
  ["@@\n-missing\n+x", "a\n", undefined],
])("a Codex update %j", (body, before, after) => {
  const [file] = readCodexPatch(`*** Begin Patch\n*** Update File: f\n${body}\n*** End Patch\n`);
  expect(file?.apply?.(Buffer.from(before))?.toString()).toBe(after);
});

test.each([
  ["cat src/a.ts README.md", ["src/a.ts", "README.md"]],
  ["cd src && nl -ba b.ts | sed -n '1,80p'", ["src/b.ts"]],
  ["head -n 5 link; tail < README.md", ["src/b.ts", "README.md"]],
  ["bash -lc 'sed -n 1,9p src/a.ts'", ["src/a.ts"]],
  ["cat src/a.ts | wc -l; x=$(cat src/b.ts); cat README.md > copy; sed -i 1d src/free.ts", []],
])("%s shows %p", (command, names) => {
  using scratch = new Scratch();
  expect(scratch.analyse(command).reads.map(({ path }) => relative(scratch.root, path))).toEqual(names);
});

test.each([
  ["cat five", true],
  ["head five", true],
  ["head -n 5 five", true],
  ["sed -n '1,200p' five", true],
  ["sed -n '1,$p' five", true],
  ["nl -ba five | sed -n 1,80p", true],
  ["tail -n +1 five", true],
  ["head -n 1 five; cat five", true],
  ["head -n 1 five", false],
  ["head -4 five", false],
  ["head -c 3 five", false],
  ["tail -n +2 five", false],
  ["tail -1 < five", false],
  ["sed -n 2,9p five", false],
  ["sed -n /two/p five", false],
  ["cat five | head -n 2", false],
])("%s shows the whole of a file of five lines: %p", (command, whole) => {
  using scratch = new Scratch("seq 5 > five");
  expect(scratch.analyse(command).reads).toEqual([{ path: `${scratch.root}/five`, whole }]);
});

test.each([
  ["npm install zod", "web/package-lock.json", true],
  ["pnpm --filter web add zod", "pnpm-lock.yaml", true],
  ["yarn", "yarn.lock", true],
  ["uv add httpx", "pyproject.toml", true],
  ["npx vitest run -u", "src/__snapshots__/a.test.ts.snap", true],
  ["git mv src app", "app/a.ts", true],
  ["git rm -r --cached docs", "docs/guide.md", true],
  ["git add -f 'out [1].js'", "out [1].js", true],
  ["npm install zod", "src/a.ts", false],
  ["npm run build", "package.json", false],
  ["npx vitest run", "src/__snapshots__/a.test.ts.snap", false],
  ["agents run -- npm install zod", "package.json", false],
])("%s is known to write %s: %p", (command, path, known) => {
  using scratch = new Scratch();
  const globs = scratch.analyse(command).knownWrites;
  expect(globs.some((glob) => new Bun.Glob(glob).match(`${scratch.root}/${path}`))).toBe(known);
});
