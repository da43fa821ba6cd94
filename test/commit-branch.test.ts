import { expect, test } from "bun:test";
import { addHook, changedLines, LIST, replace, stateOf, succeed, twoSessions } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

test("--branch moves nobody, and run again it adds what is new", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await replace(ada, "list.txt", "eight\n", "eight\ndraft\n");
  await replace(bo, "list.txt", "eight\n", "eight\nBO\n");
  const before = await stateOf(checkout);
  await succeed(ada, "agents commit --branch ada/topic -m First");
  expect(await stateOf(checkout)).toEqual({ ...before, refs: expect.stringContaining(before.refs) });
  expect((await ada.agents("commit", "--branch", "ada/topic", "-m", "x")).stderr).toContain("nothing new");

  await succeed(bo, "agents commit -m Bo");
  await replace(ada, "list.txt", "draft", "final");
  await succeed(ada, "agents commit --branch ada/topic -m Second");
  expect(await checkout.git("log", "--format=%s", "ada/topic")).toBe("Second\nFirst\nWork\n");
  expect(await checkout.git("show", "ada/topic:list.txt")).toBe(`${LIST}final\n`);
  expect(changedLines((await ada.agents("diff")).stdout)).toEqual(["+final"]);
});

test("a file whose changes have left the working tree stays on the branch, until it is named", async () => {
  const { checkout, ada } = await twoSessions(machine);
  await ada.write("old.txt");
  await succeed(ada, "agents commit --branch topic -m First");
  await succeed(ada, "rm old.txt");
  await ada.write("new.txt");
  expect(await succeed(ada, "agents commit --branch topic -m Second")).toMatch(/keeps.*"old.txt"/);
  expect(await checkout.git("diff", "--name-only", "main", "topic")).toBe("new.txt\nold.txt\n");
  await succeed(ada, "agents commit --branch topic -m Third -- old.txt");
  expect(await checkout.git("diff", "--name-only", "main", "topic")).toBe("new.txt\n");
});

test("hooks find themselves on that branch, and what they reformat stays out of the checkout", async () => {
  const { checkout, ada } = await twoSessions(machine);
  const script = '[ "$(git branch --show-current)" = topic ] && sed -i.bak s/ada/ADA/ list.txt && git add list.txt';
  addHook(checkout, "pre-commit", script);
  await replace(ada, "list.txt", "two", "ada");
  await succeed(ada, "agents commit --branch topic -m First");
  expect(await checkout.git("show", "topic:list.txt")).toBe(LIST.replace("two", "ADA"));
  expect(checkout.read("list.txt")).toBe(LIST.replace("two", "ada"));
  expect((await ada.agents("commit", "--branch", "topic", "-m", "x")).stderr).toContain("nothing new");
});

test("a branch that is someone else's is refused", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await ada.write("ada.txt");
  await bo.write("bo.txt");
  await succeed(bo, "agents commit --branch bos -m Bo");
  await succeed(ada, "agents commit --branch moved -m Ada && agents commit --branch open -m Ada");
  await checkout.git("branch", "persons");
  await checkout.git("branch", "--force", "moved", "bos");
  await checkout.git("update-ref", "refs/remotes/origin/pushed", "HEAD");
  await checkout.git("worktree", "add", "--quiet", machine.folder().path, "open");
  const before = await stateOf(checkout);
  const reasons = {
    bos: bo.label,
    persons: "someone else's",
    moved: "changed by someone else",
    pushed: "origin/pushed",
    open: "another worktree",
    main: "leave --branch out",
    "main/sub": "could not write the branch",
    "a..b": "not a name",
    "@{-1}": "not a name",
    "": "not a name",
  };
  for (const [branch, reason] of Object.entries(reasons)) {
    expect((await ada.agents("commit", "--branch", branch, "-m", "x")).stderr).toContain(reason);
  }
  expect(await stateOf(checkout)).toEqual(before);
});
