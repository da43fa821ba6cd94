import { afterAll, expect, test } from "bun:test";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

type Case = [command: string, narrowed: string | undefined, setUp?: string];

const TO_OWN_FILES: Case[] = [
  ["git add -A", "git add -- src/a.ts src/new-a.ts"],
  ["git add -u && git commit -m wip", "git add -- src/a.ts && git commit -m wip -- src/a.ts"],
  ["git commit -qam 'my work'", "git commit -qm 'my work' -- src/a.ts"],
  ['git commit -am "$(date +%Y)" 2>&1 | tail -1', 'git commit -m "$(date +%Y)" -- src/a.ts 2>&1 | tail -1'],
  ["git commit -aF - <<'EOF'\nwip\nEOF", "git commit -F - -- src/a.ts <<'EOF'\nwip\nEOF"],
  ["git add src/a.ts; git commit -m x", "git add src/a.ts; git commit -m x -- src/a.ts", "git add src/b.ts"],
  ["git commit --amend -m x", "git commit --amend -m x --only", "git add src/b.ts"],
  ["git commit -m x", undefined, "git add src/b.ts"],
  ["git stash", "git stash push -- src/a.ts"],
  ["git stash save -u my work", "git stash push -u -m 'my work' -- src/a.ts src/new-a.ts"],
  ["git stash && true; git stash pop", "git stash push -- src/a.ts && true; git stash pop"],
  ["git reset --hard", "git checkout HEAD -- src/a.ts"],
  ["git reset --hard", "git checkout --no-overlay HEAD -- src/a.ts src/new-a.ts", "git add src/new-a.ts"],
  ["git reset --hard ahead", undefined],
  ["git reset -q", "git reset -q -- src/a.ts", "git add -u"],
  ["git clean -fd", "git clean -fd -- src/new-a.ts"],
  ["git co .", "git checkout -- src/a.ts"],
  ["cd docs && git restore :/", "cd docs && git restore -- ../src/a.ts"],
  ["LC_ALL=C timeout 9 git -C src add .", "LC_ALL=C timeout 9 git -C src add -- a.ts new-a.ts"],
  ["bash -lc 'git stash'", "bash -lc 'git stash push -- src/a.ts'"],
  ["bash <<'EOF'\ngit stash\nEOF", "bash <<'EOF'\ngit stash push -- src/a.ts\nEOF"],
  ["git checkout -- src/b.ts", undefined],
  ["git pull --autostash", undefined],
  ["git add src/a.ts", undefined],
];

const TO_ALL_BUT_THEIRS: Case[] = [
  ["rm src/*.ts", "rm src/a.ts src/free.ts src/new-a.ts"],
  ["rm src/free.ts; rm -r src", "rm src/free.ts; rm -r src/a.ts src/new-a.ts"],
  ["rm -rf docs lib", "rm -rf docs/guide.md lib"],
  ["sed -i 's/base/x/' docs/*", "sed -i 's/base/x/' docs/guide.md"],
  ["mv docs/* lib", "mv docs/guide.md lib"],
  ["find docs -name '*.md' -delete", "rm -- docs/guide.md"],
  ["find docs -type f -exec rm -f {} +", "rm -f docs/guide.md"],
  ["git ls-files -z docs | xargs -0 rm", "rm docs/guide.md"],
  ["git add docs", "git add -- ':(literal)docs/[id] it'\\''s.md'", 'echo x > "docs/[id] it\'s.md"'],
  ["echo x > docs/new.md; git add docs", "echo x > docs/new.md; git add -- docs/new.md"],
  ["echo x > docs/new.log; git add docs", undefined],
  ["for f in src/*; do rm $f; done", undefined],
  ["git add -A; echo x > src/b.ts", undefined],
];

for (const [cases, limit] of [
  [TO_OWN_FILES, "mine"],
  [TO_ALL_BUT_THEIRS, "notTheirs"],
] as const) {
  for (const [command, expected, setUp] of cases) {
    test(`${command} narrows to ${expected}`, () => {
      using scratch = new Scratch(setUp);
      const narrowed = scratch.analyse(command).narrow(scratch[limit]);
      expect(narrowed).toBe(expected as string);
      if (narrowed !== undefined) expect(scratch.runAndCheck(narrowed)).toMatchObject({ ok: true, harmed: false });
    });
  }
}
