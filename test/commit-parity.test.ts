import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { Checkout } from "./support/checkout.ts";
import { addHook, succeed } from "./support/commits.ts";
import { KINDS, useNewerGit } from "./support/kinds.ts";
import { Folder, Machine } from "./support/machine.ts";
import { APP } from "./support/shared-file.ts";

// With one author, `agents commit` leaves what `git add -A && git commit` leaves on a twin, down to the commit's id.

const machine = useNewerGit(new Machine().withAgents());
const DATES = "GIT_AUTHOR_DATE='@1700000000 +0100' GIT_COMMITTER_DATE='@1700000000 +0100'";
const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite"];

/** Each is some work, and then the flags of its commit. */
const ROUNDS = [
  ["echo 'return 3' >> app.ts && mkdir -p a/b && echo new > 'a/b/ü new.txt' && ln -s app.ts link", "-m One -m Why."],
  [
    "chmod +x run.sh && echo new > new.sh && chmod +x new.sh && rm gone.txt && git mv old.txt moved.txt && echo more >> moved.txt",
    "-sm 'Two  '",
  ],
  ["echo .env >> .gitignore && git rm -q --cached .env && git add -f dist/kept.js && git add sub", "-m Three"],
  [
    "echo local >> assumed.txt && echo local >> skipped.txt && : > empty && echo intended > intended && git add -N intended",
    "--no-verify -m Four",
  ],
  ["echo staged >> app.ts && git add app.ts && echo later >> app.ts && cp dist/logo.png logo.png", "--amend --no-edit"],
  ["rm -r a && echo file > a && rm run.sh && mkdir run.sh && echo in > run.sh/in", "--amend -s -m 'Five\n\nFixes: 1'"],
];

async function twins({ init = [], config = {}, eol = "\n" }) {
  const names = ["run.sh", "gone.txt", "old.txt", ".env", "assumed.txt", "skipped.txt", "dist/kept.js", "sub/file"];
  const folder = machine.folder({
    ...Object.fromEntries(names.map((name) => [name, `${name}\n`])),
    ".gitignore": "dist/\n",
    ".gitattributes": "*.ts filter=case\n",
    "app.ts": APP.replaceAll("\n", eol),
    "dist/logo.png": Uint8Array.of(0, 1, 13, 10, 255),
  });
  for (const place of [folder, folder.cd("sub")]) await place.git("init", "--quiet", "--initial-branch=main", ...init);
  for (const setting of Object.entries({ ...config, "notes.rewriteRef": "refs/notes/*" }))
    await folder.git("config", ...setting);
  await folder.init("claude-code");
  for (const place of [folder.cd("sub"), folder]) await place.commitAll();
  await folder.git("update-index", "--assume-unchanged", "assumed.txt");
  await folder.git("update-index", "--skip-worktree", "skipped.txt");
  await folder.cd("sub").commitAll();
  for (const hook of HOOKS) addHook(folder, hook, `echo ${hook} $2 $(git diff --cached --name-only) >&2`);
  addHook(folder, "post-commit", "echo post-commit >&2; git tag -f last >/dev/null; git notes append -m note");
  const twin = new Folder(machine, `${folder.path} twin`);
  cpSync(folder.path, twin.path, { recursive: true, preserveTimestamps: true });
  return { checkout: new Checkout(machine, folder.path), twin };
}

async function stateOf(folder: Folder, stderr: string) {
  const questions = ["log --notes --format=raw --raw", "show-ref --tags", "ls-files -v --stage", "status --short"];
  const answers = await Promise.all(questions.map((words) => folder.git(...words.split(" "))));
  const hooks = stderr.split("\n").filter((line) => HOOKS.some((hook) => line.startsWith(hook)));
  return {
    answers,
    hooks,
    files: Object.entries(folder.snapshot())
      .filter(([path]) => !path.includes(".git/"))
      .sort(),
  };
}

test.each(Object.entries({ ...KINDS, "no file modes": { config: { "core.fileMode": "false" } } }))(
  "with %s",
  async (_, kind) => {
    const { checkout, twin } = await twins(kind);
    const [ada] = await checkout.sessions(1);
    const env = { PATH: `${machine.bin}:${process.env.PATH}` };
    const inTwin = (command: string) => twin.run(["/bin/bash", "-c", command], { env });
    for (const [at, [work, flags]] of ROUNDS.entries()) {
      await succeed(ada, work);
      // The submodule has moved before any session began, and becomes Ada's only when she stages it.
      const add = at < 2 ? "git add -A -- . :!sub" : "git add -A";
      const theirs = await inTwin(`${work} && ${add} && ${DATES} git commit ${flags}`);
      const { result: ours } = await ada.shell(`${DATES} agents commit ${flags}`);
      expect([flags, ours, theirs]).toMatchObject([flags, { code: 0 }, { code: 0 }]);
      expect(await stateOf(checkout, ours.stderr)).toEqual(await stateOf(twin, theirs.stderr));
    }
  },
);
