// A model does what a message says. So each piece of advice is followed to the letter here, and must harm nobody.
import { expect, test } from "bun:test";
import { Machine } from "./support/machine.ts";
import { ADAS, APP, BOS, changesOf, sharing } from "./support/shared-file.ts";

const machine = new Machine().withAgents();

/** Runs the first command in the message that begins so, with its blanks filled in, and gives what it printed. */
async function follow(session, message, start) {
  const [, advised] = new RegExp(`\`(${start}[^\`]*)\``).exec(message) ?? [];
  expect(advised, message).toBeDefined();
  const command = advised.replace("<message>", "Mine").replace("<command>", "cat app.ts").replace("<new-branch>", "pr");
  const { refusal, result } = await session.shell(command);
  expect({ refusal, result }).toMatchObject({ refusal: undefined, result: { code: 0 } });
  return result.stdout;
}

async function expectUnharmed(checkout, ada) {
  expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
  expect(checkout.read("app.ts")).toContain("return 'ada'");
  expect((await ada.read("notes.md")).context).toBe("");
}

test.each(["git add -A && git commit -m Mine", "git commit -am Mine", "git add app.ts", "git commit -m Mine app.ts"])(
  "after %p, agents commit takes the caller's lines alone",
  async (command) => {
    const { checkout, ada, bo } = await sharing(machine);
    checkout.write({ "mine.txt": "the person's\n" });
    await follow(bo, (await bo.shell(command)).refusal, "agents commit");
    expect(await checkout.git("show", "HEAD:app.ts")).toBe(APP.replace("return 2", "return 'bo'"));
    expect(await checkout.git("status", "--short")).toBe(" M app.ts\n?? mine.txt\n");
    await expectUnharmed(checkout, ada);
  },
);

test.each(["git checkout app.ts", "git reset --hard", "git restore .", "git reset --hard && git clean -fd"])(
  "after %p, agents discard takes out the caller's lines alone",
  async (command) => {
    const { checkout, ada, bo } = await sharing(machine);
    checkout.write({ "mine.txt": "the person's\n" });
    const printed = await follow(bo, (await bo.shell(command)).refusal, "agents discard");
    expect([await changesOf(checkout, bo.name), checkout.has("mine.txt")]).toEqual([[], true]);
    await expectUnharmed(checkout, ada);
    await follow(bo, printed, "agents restore");
    expect(await changesOf(checkout, bo.name)).toEqual(BOS);
    await expectUnharmed(checkout, ada);
  },
);

test("a discard that is advised reaches no more than the refused command did, from a subfolder too", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await bo.write("sub/new file.ts", "bo\n");
  const inSub = checkout.newcomer({ id: bo.id, cwd: checkout.at("sub") });
  await follow(inSub, (await inSub.shell("git checkout ../app.ts")).refusal, "agents discard");
  expect(await changesOf(checkout, bo.name)).toEqual(["+bo"]);
  await expectUnharmed(checkout, ada);
});

test("after a stash, agents run shows HEAD, and HEAD with the caller's lines", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  const { refusal } = await bo.shell("git stash");
  expect(await follow(bo, refusal, "agents run --head")).toBe(APP);
  expect(await follow(bo, refusal, "agents run -- ")).toBe(APP.replace("return 2", "return 'bo'"));
  await expectUnharmed(checkout, ada);
});

test.each(["git pull --autostash", "git stash && git pull && git stash pop"])(
  "after %p, agents pull brings upstream in under everyone's lines",
  async (command) => {
    const { checkout, ada, bo } = await sharing(machine);
    const upstream = machine.folder();
    await upstream.git("clone", "--quiet", checkout.path, ".");
    upstream.write({ "app.ts": `// Upstream\n${APP}` });
    await upstream.commitAll();
    await checkout.git("remote", "add", "--fetch", "origin", upstream.path);
    await checkout.git("branch", "--set-upstream-to=origin/main");

    await follow(bo, (await bo.shell(command)).refusal, "agents pull");
    expect(checkout.read("app.ts")).toStartWith("// Upstream\n");
    expect(await changesOf(checkout, bo.name)).toEqual(BOS);
    await expectUnharmed(checkout, ada);
  },
);

test("after a rewrite, the message arrives, and the wait ends when the edit can go ahead", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  const rewrite = () => bo.edit("app.ts", "return 'ada'", "return 'both'");
  const { refusal } = await rewrite();
  await follow(bo, refusal, "agents send");
  expect((await ada.read()).context).toContain('"Mine"');

  const waiting = follow(bo, refusal, "agents wait");
  let told = "";
  while (!told) told = (await ada.read()).context;
  await follow(ada, told, "agents release");
  await waiting;
  expect((await rewrite()).refusal).toBeUndefined();
  expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
});

test("after a blind write, reading the file and keeping the peer's changes passes", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  expect((await bo.write("app.ts", `${APP}// More\n`)).refusal).toContain(
    "Read the file first, and keep their changes",
  );
  await bo.read("app.ts");
  expect((await bo.write("app.ts", `${checkout.read("app.ts")}// More\n`)).refusal).toBeUndefined();
  await expectUnharmed(checkout, ada);
});

test("after a peer's switch, agents commit --branch leaves HEAD alone", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await ada.insist("git switch --quiet --create side");
  await follow(bo, (await bo.shell("agents commit -m Mine")).refusal, "agents commit --branch");
  expect(await checkout.git("show", "pr:app.ts")).toBe(APP.replace("return 2", "return 'bo'"));
  expect([await checkout.git("show", "HEAD:app.ts"), await checkout.git("branch", "--show-current")]).toEqual([
    APP,
    "side\n",
  ]);
  await expectUnharmed(checkout, ada);
});

test("after a script has lost a peer's lines, the restore that its session is told of brings them back", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  const { context } = await bo.shell(`bun -e 'await Bun.$\`git checkout app.ts\`'`);
  await follow(bo, context, "agents restore");
  await expectUnharmed(checkout, ada);
});
