import { expect, test } from "bun:test";
import { withForge } from "./support/forge.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();
const files = { "app.ts": "one();\n\ntwo();\n\nthree();\n" };

test("an edit is not blamed for what a peer's call has written and not yet reported", async () => {
  const { checkout, sessions } = await withForge(machine, files);
  const [ada, bo] = sessions;
  await ada.edit("app.ts", "one()", "one(1)");
  const open = await ada.requestEdit("app.ts", "one(1)", "one(1, 2)");
  checkout.edit("app.ts", "one(1)", "one(1, 2)");

  const { refusal } = await bo.edit("app.ts", "three()", "three(3)");
  expect(refusal).toContain("while another agent is writing it");
  expect(refusal).not.toContain("agents wait");
  await open.succeed();
  expect((await bo.edit("app.ts", "three()", "three(3)")).refusal).toBeUndefined();
});

test("a branch's lines are not called uncommitted, and the advised wait is only for their author", async () => {
  const [ada, bo, cy] = (await withForge(machine, files, 3)).sessions;
  await ada.edit("app.ts", "one()", "one(1)");
  await ada.agents("commit", "--branch", "first", "-m", "First");
  const { context } = await bo.edit("app.ts", "three()", "three(3)");
  expect(context).toContain(`${ada.label} (in a turn) also has changes in "app.ts", on the branch "first".`);

  const { refusal } = await cy.edit("app.ts", "one(1)", "one(1, 2)");
  expect(refusal).toContain(`rewrite another agent's lines on the branch "first"`);
  expect(await cy.agents("wait", "app.ts", "--timeout", "0")).toMatchObject({ code: 1 });
  await ada.stop("Done.", { stop_hook_active: true });
  expect(await cy.agents("wait", "app.ts", "--timeout", "0")).toMatchObject({ code: 0 });
  expect((await cy.edit("app.ts", "three(3)", "three(4)")).refusal).toContain(bo.label);
});

test("a discard is advised only where it would do what was asked", async () => {
  const [ada, bo] = (await withForge(machine, files)).sessions;
  await ada.edit("app.ts", "one()", "one(1)");
  await bo.edit("app.ts", "three()", "three(3)");
  expect((await ada.shell("git mv app.ts main.ts")).refusal).not.toMatch(/agents (discard|commit)/);
  expect((await ada.shell("git reset --hard")).refusal).toContain("agents discard");
  await ada.agents("commit", "--branch", "first", "-m", "First");
  expect((await ada.shell("git reset --hard")).refusal).not.toContain("agents discard");

  await bo.agents("release", "app.ts");
  expect((await ada.insist("git mv app.ts main.ts")).result).toMatchObject({ code: 0 });
});
