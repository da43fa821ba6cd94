import { expect, test } from "bun:test";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();
const files = { "app.ts": "one();\ntwo();\nthree();\n", "notes.md": "notes\n" };

test("a message about a line reaches its author with the line quoted, and the ledger does not hold the line", async () => {
  const checkout = await checkoutOn(machine, { files });
  const [ada, bo] = await checkout.sessions(2);
  await ada.edit("app.ts", "two();\n", "two();\nconst pässword = load();\n");
  await ada.stop("┌─ agent-", { stop_hook_active: true });
  const sent = await checkout.agents("send", "app.ts:3", "Why here?");
  expect(sent).toMatchObject({ code: 0, stdout: `Sent to ${ada.label}.\n` });
  expect(sent.stderr).toContain("will not read it until its next prompt");
  await bo.edit("app.ts", "one();\n", "zero();\none();\n");
  expect((await ada.prompt()).context).toContain(
    'message from person, about line 4 of "app.ts" ("const pässword = load();"): "Why here?"',
  );
  expect(JSON.stringify(await checkout.events())).not.toContain("load()");

  const refusal = async (to) => {
    const { code, stderr } = await checkout.agents("send", to, "Hello");
    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal("app.ts:2")).toMatch(new RegExp(`as HEAD has it.*${ada.label}: line 4`, "s"));
  expect(await refusal("app.ts:99")).toContain("has 5 lines");
  expect(await refusal("nobody")).toContain(`The sessions are ${ada.label}, ${bo.label}.`);
  checkout.write({ "notes.md": "mine\n" });
  expect(await refusal("notes.md:1")).toContain("written by person");
  await ada.end();
  expect(await refusal("app.ts:4")).toContain(`${ada.label} has ended`);
});

test("the status line says who works, who needs the person and what is lost, and writes nothing", async () => {
  const checkout = await checkoutOn(machine, { files });
  const line = async () => (await checkout.agents("status", "--line")).stdout;
  expect(await line()).toBe("no agents\n");
  const [ada, bo, cy] = await checkout.sessions(3);
  await ada.edit("app.ts", "one", "uno");
  await bo.send("PermissionRequest", { tool_name: "Bash", tool_input: { command: "make" } });
  await cy.stop();
  await checkout.git("checkout", "--", "app.ts");
  const state = checkout.cd(".git/abreast");
  const before = state.snapshot();
  expect(await line()).toBe(`${bo.label} needs input | work lost in 1 file | ${ada.label} working | 1 idle\n`);
  expect((await ada.agents("status", "--line")).stdout).toBe(await line());
  expect(state.snapshot()).toEqual(before);
  expect(await machine.folder().agents("status", "--line")).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("work left behind is labelled with the task under which it was written", async () => {
  const checkout = await checkoutOn(machine, { files });
  const [ada] = await checkout.sessions(1);
  await ada.edit("app.ts", "one", "uno");
  await ada.agents("status", "--task", "Translate");
  await ada.prompt("What time is it?");
  await ada.agents("status", "--task", "Answer a question");
  await ada.end();
  expect((await checkout.json("status")).left_behind).toMatchObject([{ task: "Translate" }]);
  expect((await checkout.agents("who", "app.ts")).stdout).toStartWith(
    `"app.ts" has changes by ${ada.label} (ended, task "Translate").`,
  );
});

test("status and report tell work on a branch from work that was never committed", async () => {
  const checkout = await checkoutOn(machine, { files });
  const [ada, bo] = await checkout.sessions(2);
  await ada.edit("app.ts", "one", "uno");
  await ada.agents("commit", "--branch", "spanish", "-m", "Translate");
  await bo.write("new.md");
  expect((await ada.agents("status")).stdout).toMatch(/branches +spanish \(unpushed\)/);
  await ada.end();
  expect(await checkout.json("status")).toMatchObject({
    peers: [{ label: bo.label, changes: { files: 1 } }],
    left_behind: [],
    branches: [{ name: "spanish", target: "main", authors: [ada.label], files: ["app.ts"], state: "unpushed" }],
  });
  for (const command of ["status", "list"])
    expect((await checkout.agents(command)).stdout).toContain(`"spanish" unpushed, by ${ada.label}, 1 file`);
  expect((await checkout.agents("report", "--out", "-")).stdout).toMatch(/Applied branches.*spanish.*unpushed/s);
  await bo.agents("commit", "--branch", "notes", "-m", "Add notes");
  expect((await checkout.agents("send", "new.md:1", "Why?")).stdout).toBe(`Sent to ${bo.label}.\n`);
});
