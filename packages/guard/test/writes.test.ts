import { afterAll, expect, test } from "bun:test";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

test.each([
  "",
  "ls -la && cat src/*.ts | wc -l",
  "cd src && grep -rn edit . 2>/dev/null | head -20 || true",
  "git status; git diff --stat; git log --oneline -3; git branch -vv; git stash list; git remote -v",
  "git config user.name; git tag -l 'v*'; git worktree list; git clean -nd; git -C src show HEAD:src/a.ts",
  'for f in $(git ls-files); do wc -l "$f"; done',
  "git ls-files | xargs grep -l x | while read f; do echo $f; done",
  "find . -name '*.ts' -exec grep -n x {} +",
  "sed -n '1,20p;/new/p' src/b.ts | awk '$1 > 2 { print $1 }' | sort | uniq -c",
  'cd "$(git rev-parse --show-toplevel)" && rg -n "a|b" >&2',
  "bash -lc 'jq . < package.json'",
  "node --version",
  "[ -f x ] && echo yes",
])("read-only, with no child: %s", (command) => {
  using scratch = new Scratch();
  expect(scratch.analyse(command)).toMatchObject({ writes: "none", effects: [], invokesCli: false });
  expect(scratch.asked).toEqual([]);
});

test.each([
  ["echo x > out.txt", "visible"],
  ["mkdir out", "visible"],
  ["git add -A", "visible"],
  ["git reset --hard", "visible"],
  ["git switch -c fresh", "visible"],
  ["git branch -D other", "visible"],
  ["git st", "none"],
  ["npm install", "unknown"],
  ["python -c 'print(1)'", "unknown"],
  ["bash script.sh", "unknown"],
  ["./cat", "unknown"],
  ["rm $NAME", "unknown"],
  ["echo > $(date)", "unknown"],
  ["echo 'open", "unknown"],
  ["sed -n 'e make' x", "unknown"],
  ["awk '{ system($0) }'", "unknown"],
  ["find . -perm 644 -delete", "unknown"],
  ["git pull", "unknown"],
  ["git stash pop", "unknown"],
  ["git commit -m x", "unknown"],
  ["git switch ahead", "unknown"],
] as const)("%s: writes are %s", (command, writes) => {
  using scratch = new Scratch();
  expect(scratch.analyse(command).writes).toBe(writes);
});

test.each([
  "agents status --task 'git stash'",
  "bunx --no-install agents status",
  "npx -y agents list | head",
  "cd src && /opt/abreast/bin/agents who a.ts",
  "bun apps/cli/bin/agents.ts status",
  "pnpm exec agents status",
  "bash -c 'agents set-task x && agents status'",
])("invokes the CLI: %s", (command) => {
  using scratch = new Scratch();
  expect(scratch.analyse(command)).toMatchObject({ writes: "none", invokesCli: true });
});

test("a mention of the CLI does not invoke it", () => {
  using scratch = new Scratch();
  expect(scratch.analyse("echo agents status; cat agents.ts").invokesCli).toBe(false);
});

test.each(["git add -A && git commit -m x", "git stash -u", "git reset --hard", "git clean -fd", "git checkout -- ."])(
  "one git child: %s",
  (command) => {
    using scratch = new Scratch();
    scratch.analyse(command);
    expect(scratch.asked.map(([subcommand]) => subcommand)).toEqual(["status"]);
  },
);

test("analysing runs nothing that the command names", () => {
  using scratch = new Scratch("git config diff.external 'touch ran'");
  scratch.analyse("git -c core.fsmonitor='touch ran' add -A; git diff | git apply -R; rm $(touch ran)");
  scratch.analyse("git checkout --detach -m -- --output=ran; git restore --source=--output=ran .");
  scratch.analyse("rm $(git diff --output=ran) $(git diff --ext-diff) $(git grep -O'touch ran' edit)");
  expect(scratch.run("ls ran").ok).toBe(false);
});
