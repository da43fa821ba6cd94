import { expect, test } from "bun:test";
import type { Session } from "./support/checkout.ts";
import { addHook, changedLines, LIST, replace, stateOf, succeed, twoSessions } from "./support/commits.ts";
import { buildOn, declined, linesOn, ok, statesIn, subjectsOn, withForge } from "./support/forge.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

const commitTo = (session: Session, branch: string, ...flags: string[]) =>
  ok(session, "commit", "--branch", branch, "-m", "Work", ...flags);

test("--branch moves nobody, and the lines that it took are no longer uncommitted", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await replace(ada, "list.txt", "eight\n", "eight\ndraft\n");
  await replace(bo, "list.txt", "eight\n", "eight\nBO\n");
  const before = await stateOf(checkout);
  await succeed(ada, "agents commit --branch ada/topic -m First");
  expect(await stateOf(checkout)).toEqual({ ...before, refs: expect.stringContaining(before.refs) });
  expect(await checkout.json("branch")).toMatchObject([
    { name: "ada/topic", target: "main", authors: [ada.label], files: ["list.txt"], state: "unpushed" },
  ]);
  expect(await declined(ada, "commit", "--branch", "ada/topic", "-m", "x")).toContain("nothing to commit");
  await declined(ada, "commit", "-m", "x");
  await ada.agents("discard");
  expect(checkout.snapshot()).toEqual(before.files);

  await succeed(bo, "agents commit -m Bo");
  await replace(ada, "list.txt", "draft", "final");
  expect(changedLines((await ada.agents("diff", "--new")).stdout)).toEqual(["-draft", "+final"]);
  await succeed(ada, "agents commit --branch ada/topic -m Second");
  expect(await checkout.git("log", "--format=%s", "ada/topic")).toBe("Second\nFirst\nWork\n");
  expect(await checkout.git("show", "ada/topic:list.txt")).toBe(`${LIST}final\n`);
  expect(changedLines((await ada.agents("diff")).stdout)).toEqual(["+final"]);
});

test("deleting a branch's line or file is a new change, though git then sees none", async () => {
  const { checkout, ada } = await twoSessions(machine);
  await ada.write("old.txt", "old\n");
  await ada.write("new.txt", "new\n");
  await replace(ada, "list.txt", "two\n", "two\ndebug\n");
  await commitTo(ada, "topic");
  await succeed(ada, "rm old.txt");
  await replace(ada, "list.txt", "debug\n", "");
  expect(await statesIn(checkout)).toEqual({ topic: "unpushed" });
  await commitTo(ada, "topic");
  expect(await linesOn(checkout, "topic")).toEqual(["+new"]);
});

test("hooks find themselves on that branch, and the tree follows what they reformat", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  const script = '[ "$(git branch --show-current)" = topic ] && sed -i.bak s/ada/ADA/ list.txt && git add list.txt';
  addHook(checkout, "pre-commit", script);
  await replace(ada, "list.txt", "two", "ada");
  await replace(bo, "list.txt", "seven", "bo");
  await commitTo(ada, "topic");
  expect(await checkout.git("show", "topic:list.txt")).toBe(LIST.replace("two", "ADA"));
  expect(checkout.read("list.txt")).toBe(LIST.replace("two", "ADA").replace("seven", "bo"));
  expect(await declined(ada, "commit", "--branch", "topic", "-m", "x")).toContain("nothing to commit");
});

test("a new branch leaves out the unpushed commits, unless --base asks for them", async () => {
  const { checkout, sessions } = await withForge(machine, { "list.txt": LIST });
  const [ada, bo] = sessions;
  await replace(ada, "list.txt", "two", "ada");
  await ok(ada, "commit", "-m", "Local");
  await replace(bo, "list.txt", "seven", "bo");
  expect(await commitTo(bo, "apart")).toContain("1 local commit");
  expect(await linesOn(checkout, "apart", "origin/main")).toEqual(["-seven", "+bo"]);

  await replace(bo, "list.txt", "ada", "ada and bo");
  expect(await declined(bo, "commit", "--branch", "after", "-m", "x")).toContain("--base HEAD");
  await commitTo(bo, "after", "--base", "HEAD");
  expect(await subjectsOn(checkout, "after", "origin/main")).toEqual(["Local", "Work"]);
  expect(await statesIn(checkout)).toEqual({ apart: "unpushed", after: "unpushed" });
});

test("only a dependency on one branch of another author's makes a stack unasked", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await replace(ada, "list.txt", "two", "ada");
  await commitTo(ada, "first");
  await replace(ada, "list.txt", "ada", "ada again");
  await replace(ada, "list.txt", "five", "alone");
  expect(await declined(ada, "commit", "--branch", "second", "-m", "x")).toMatch(
    /list\.txt.*line 2.*--base first.*--partial.*--branch first/s,
  );
  await commitTo(ada, "second", "--partial");
  expect(await linesOn(checkout, "second")).toEqual(["-five", "+alone"]);
  expect(await declined(ada, "commit", "--branch", "second", "-m", "x")).toContain("--branch first");
  await commitTo(ada, "third", "--base", "first");

  await buildOn(ada, bo, "list.txt", "ada again", "bo");
  expect(await commitTo(bo, "fourth")).toContain('stacked on "third"');
  expect(await linesOn(checkout, "fourth", "third")).toEqual(["-ada again", "+bo"]);
  expect(await declined(ada, "branch", "unapply", "third")).toContain("fourth");
});

test("any applied branch takes a commit, and any other name gets a way forward", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await bo.write("bo.txt", "bo\n");
  await commitTo(bo, "bos");
  await ada.write("first.txt");
  await commitTo(ada, "open");
  await ada.write("ada.txt", "ada\n");
  await checkout.git("branch", "persons");
  await checkout.git("remote", "add", "origin", machine.folder().path);
  await checkout.git("update-ref", "refs/remotes/origin/pushed", "HEAD");
  await checkout.git("worktree", "add", "--quiet", machine.folder().path, "open");
  const before = await stateOf(checkout);
  const reasons = {
    persons: "branch apply persons",
    pushed: "branch apply pushed",
    open: "another worktree",
    main: "leave --branch out",
    "main/sub": '"main" exists',
    "a..b": "not a name",
    "@{-1}": "not a name",
    "": "not a name",
  };
  for (const [branch, reason] of Object.entries(reasons)) {
    expect((await ada.agents("commit", "--branch", branch, "-m", "x")).stderr).toContain(reason);
  }
  expect(await stateOf(checkout)).toEqual(before);

  await commitTo(ada, "bos");
  expect(await linesOn(checkout, "bos")).toEqual(["+ada", "+bo"]);
  await ada.write("last.txt", "last\n");
  await ok(ada, "branch", "apply", "persons");
  await commitTo(ada, "persons");
  expect(await linesOn(checkout, "persons")).toEqual(["+last"]);
});

test("a file that is only taken out of the index goes on one branch, and not on the next", async () => {
  const { checkout, ada } = await twoSessions(machine, { files: { ".env": "KEY=1\n" } });
  await ada.write(".gitignore", ".env\n");
  await succeed(ada, "git rm -q --cached .env");
  await commitTo(ada, "refs/heads/untrack");
  await replace(ada, "list.txt", "two", "ada");
  await commitTo(ada, "next");
  expect(await linesOn(checkout, "untrack")).toEqual(["-KEY=1", "+.env"]);
  expect(await linesOn(checkout, "next")).toEqual(["-two", "+ada"]);
  expect(await statesIn(checkout)).toEqual({ untrack: "unpushed", next: "unpushed" });
  await ok(ada, "branch", "apply", "untrack");
  expect(checkout.read(".env")).toBe("KEY=1\n");
});
