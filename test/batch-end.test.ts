import { expect, test } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

test("the hook that ends a batch starts only after an edit, or a call that got no result", async () => {
  const checkout = await checkoutOn(machine);
  const [{ hooks }] = JSON.parse(checkout.read(".claude/settings.local.json")).hooks.PostToolBatch;
  const [ada, bo] = ["ada", "bo"].map((id) => checkout.newcomer({ id, env: { CLAUDE_CODE_SESSION_ID: id } }));
  /** With the hook out of the way, the wired command says so whenever it would have started it. */
  async function wouldStart(env = ada.env): Promise<boolean> {
    renameSync(machine.hook, `${machine.hook}.away`);
    const stdout = await checkout.must(["sh", "-c", hooks[0].command], { env, stdin: "x".repeat(1_000_000) });
    renameSync(`${machine.hook}.away`, machine.hook);
    return stdout.includes("its hook is gone");
  }
  await ada.begin();
  expect(await wouldStart()).toBe(true);

  await ada.read();
  await ada.shell("git status");
  await (await ada.requestShell("false")).fail();
  await bo.requestShell("sleep 100");
  expect([await wouldStart(), await wouldStart(bo.env), await wouldStart({})]).toEqual([false, true, true]);

  const denied = await ada.requestWrite("src/a.ts");
  await (await ada.subagent()).stop();
  expect(await wouldStart()).toBe(true);
  await denied.endBatch();
  expect(await wouldStart()).toBe(false);

  const edit = await ada.requestWrite("src/b.ts", "new\n");
  checkout.write({ "src/b.ts": "new\n" });
  await edit.succeed();
  expect(await wouldStart()).toBe(true);
  await edit.endBatch();
  expect(await wouldStart()).toBe(false);

  await ada.requestShell("interrupted");
  await ada.prompt();
  expect(await wouldStart()).toBe(false);
  await ada.end();
  expect(readdirSync(join(machine.hook, "../batches"))).toEqual(["bo"]);
});
