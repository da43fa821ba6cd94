import { describe, expect, test } from "bun:test";
import { Checkout } from "./support/checkout.ts";
import { KINDS, useNewerGit } from "./support/kinds.ts";
import { Machine } from "./support/machine.ts";
import { APP, changesOf, FILES } from "./support/shared-file.ts";

const machine = useNewerGit(new Machine().withAgents());

async function checkoutOf({ init = [], config = {}, eol = "\n" }) {
  const folder = machine.folder({
    ...FILES,
    ".gitattributes": "*.ts filter=case\n",
    "app.ts": APP.replaceAll("\n", eol),
  });
  await folder.git("init", "--quiet", "--initial-branch=main", ...init);
  for (const [key, value] of Object.entries(config)) await folder.git("config", key, value);
  await folder.init("claude-code");
  await folder.commitAll();
  await folder.git("pack-refs", "--all");
  const checkout = new Checkout(machine, folder.path);
  const [ada, bo] = await checkout.sessions(2);
  await ada.edit("app.ts", "return 1", "return 11");
  return { checkout, ada, bo };
}

describe.each(Object.entries(KINDS))("with %s", (_, kind) => {
  test("a loss is told and undone, a commit is no loss, and a switch is told", async () => {
    const { checkout, ada, bo } = await checkoutOf(kind);
    await bo.edit("app.ts", "return 2", "return 22");
    await checkout.git("reset", "--hard");
    expect((await ada.read()).context).toContain('"app.ts" was reverted to HEAD outside');
    await ada.agents("restore", "app.ts");
    await checkout.must(["git", "apply", "--cached"], { stdin: (await ada.agents("diff")).stdout });
    await checkout.git("commit", "--message", "Part");
    expect([await changesOf(checkout, ada.name), (await changesOf(checkout, bo.name)).length]).toEqual([[], 2]);

    await checkout.git("switch", "--create", "side");
    await checkout.commitAll();
    await checkout.git("switch", "--create", "other", "main");
    const { context } = await bo.prompt();
    expect(context).toContain('HEAD moved from "main" to "other"');
    expect(context).not.toContain("restore");
    expect(await checkout.holders()).toEqual({});
  });

  test("a peer's stash entry is guarded, and comes back as its own", async () => {
    const { checkout, ada, bo } = await checkoutOf(kind);
    await ada.shell("git stash");
    expect((await bo.requestShell("git stash drop")).refusal).toContain(ada.label);
    await ada.shell("git stash pop");
    expect((await checkout.json("who", "app.ts")).authors).toMatchObject([
      { label: ada.label, inferred: false, lines: [[4, 4]] },
    ]);
  });
});

test("an empty .git directory is no checkout", async () => {
  const folder = machine.folder({ ".git/.keep": "", "project/file": "" });
  expect(await folder.cd("project").agents("init", "claude-code")).toMatchObject({ code: 1 });
  expect(folder.has(".claude")).toBe(false);
});
