import { describe, expect, test } from "bun:test";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "./support/machine.ts";
import { ADAS, APP, BOS, changesOf, sharing } from "./support/shared-file.ts";
import { killedAt, strace } from "./support/strace.ts";

const machine = new Machine().withAgents();
const rest = (session) => session.send("Stop", { stop_hook_active: true });

describe("two agents in one file", () => {
  test("each one's patch applies to HEAD alone, and who says which lines are whose", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    expect([await changesOf(checkout, ada.name), await changesOf(checkout, bo.name)]).toEqual([ADAS, BOS]);
    await checkout.must(["git", "apply", "--cached"], { stdin: (await bo.agents("diff")).stdout });
    expect(await checkout.git("show", ":app.ts")).toBe(APP.replace("return 2", "return 'bo'"));
    expect(await checkout.must(["agents", "who", "app.ts"])).toMatch(
      new RegExp(`${ada.label} +\\+1 -1 +line 4\\n +${bo.label} +\\+1 -1 +line 8`),
    );
    expect((await checkout.json("list")).map(({ files }) => files)).toEqual([["app.ts"], ["app.ts"]]);
  });

  test("a peer's lines can be rewritten only once it rests, by confirming, and it is told", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    for (const _ of [1, 2]) expect((await bo.edit("app.ts", "'ada'", "'mine'")).refusal).toStartWith("Abreast refused");
    await rest(ada);
    expect((await bo.edit("app.ts", "'ada'", "'mine'")).refusal).toContain("make the same call again");
    expect((await bo.edit("app.ts", "'ada'", "'other'")).refusal).toContain("make the same call again");
    expect((await bo.edit("app.ts", "'ada'", "'mine'")).refusal).toBeUndefined();
    expect((await ada.prompt()).context).toContain(`${bo.label} rewrote some of your lines in "app.ts"`);

    expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
    expect(await bo.agents("diff")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`on top of the changes of ${ada.label}`),
    });
    expect(await checkout.must(["agents", "diff"])).toContain(`# ${bo.label}, on top of ${ada.label}\n`);
    expect(await ada.agents("discard")).toMatchObject({ code: 1 });
    await bo.agents("discard");
    expect(checkout.read("app.ts")).toBe(APP.replace("return 1", "return 'ada'"));
  });

  test("a confirmation lapses when the facts change", async () => {
    const { checkout, ada } = await sharing(machine, { edited: false });
    checkout.write({ "notes.md": "a draft\n" });
    expect((await ada.shell("git reset --hard")).refusal).toContain('The person has changes in "notes.md"');
    checkout.write({ "notes.md": "a longer draft\n" });
    expect((await ada.shell("git reset --hard")).refusal).toBeDefined();
    expect((await ada.shell("git reset --hard")).refusal).toBeUndefined();
  });

  test("a whole-file write passes if it keeps the peer's lines, and is a wipe if it drops them unread", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    await rest(ada);
    expect((await bo.write("app.ts", APP)).refusal).toMatch(/^Abreast refused.*Read the file first/s);
    await bo.shell("cat app.ts");
    expect((await bo.write("app.ts", APP)).refusal).toStartWith("Abreast stopped this once");
    expect((await bo.write("app.ts", `${checkout.read("app.ts")}// end\n`)).refusal).toBeUndefined();
    expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
  });

  test("a whole-file write may not undo a peer's deletion unread, and is not sent to read a file that is gone", async () => {
    const { ada, bo } = await sharing(machine, { edited: false });
    await ada.edit("app.ts", "export function one() {\n  return 1;\n}\n\n", "");
    await ada.shell("rm notes.md");
    await ada.write("logo.png", "\0ada");
    expect((await bo.write("app.ts", `${APP}// more\n`)).refusal).toContain("Read the file first");
    expect((await bo.write("notes.md", "mine\n")).refusal).toContain("Their change is that the file is deleted.");
    expect((await bo.shell("echo >> logo.png")).refusal).toContain("not tracked by line");
  });

  test("a second writer waits for the first", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    const first = await ada.requestEdit("app.ts", "return 1", "return 'ada'");
    expect((await bo.edit("app.ts", "return 2", "return 'bo'")).refusal).toEndWith("Try again in a moment.");
    checkout.edit("app.ts", "return 1", "return 'ada'");
    const [second] = await Promise.all([bo.edit("app.ts", "return 2", "return 'bo'"), first.succeed()]);
    expect(second.context).toContain(`${ada.label} (in a turn) also has uncommitted changes in "app.ts"`);
    expect([await changesOf(checkout, ada.name), await changesOf(checkout, bo.name)]).toEqual([ADAS, BOS]);
  });

  test("names in an import list, and dependencies, come apart", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    await ada.edit("app.ts", "{ a }", "{ a, b }");
    expect((await bo.edit("app.ts", "{ a, b }", "{ a, b, c }")).refusal).toBeUndefined();
    await ada.edit("package.json", '"m": "1"', '"m": "1",\n    "x": "1"');
    await bo.shell(
      `bun -e 'const p = await Bun.file("package.json").text(); await Bun.write("package.json", p.replace(/"x": "1"/, "$&,\\n    \\"y\\": \\"1\\""))'`,
    );
    expect(await changesOf(checkout, bo.name)).toEqual([
      ...['-import { a } from "./a.ts";', '+import { a, c } from "./a.ts";'],
      ...['-    "m": "1"', '+    "m": "1",', '+    "y": "1"'],
    ]);
    expect((await ada.read()).context).toBe("");
  });

  test("appending passes, and sed -i is confirmed and then judged", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    expect((await bo.shell("echo '// end' >> app.ts")).refusal).toBeUndefined();
    expect((await bo.shell("sed -i s/two/second/ app.ts")).refusal).toStartWith("Abreast stopped this once");
    expect((await bo.shell("sed -i s/two/second/ app.ts")).refusal).toBeUndefined();
    expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
    expect(await changesOf(checkout, bo.name)).toContain("+export function second() {");
  });

  test("one who has read a file hears of a change that a peer makes and commits in one call", async () => {
    const { ada, bo } = await sharing(machine, { edited: false });
    await ada.read("notes.md");
    await bo.shell("echo more >> notes.md && git commit -qam More");
    expect((await ada.read("app.ts")).context).toBe(`Abreast: ${bo.label} has changed "notes.md" since you read it.`);
  });

  test("a glob that takes more after a dialog than it was judged for is told to both", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    const call = await bo.requestShell("rm *.md");
    await ada.write("new.md");
    await checkout.must(["/bin/sh", "-c", "/bin/rm *.md"]);
    expect((await call.succeed()).context).toContain(ada.label);
    expect((await ada.read("app.ts")).context).toContain(`during a command of ${bo.label}`);
  });

  test("one who has read a file in this turn hears once of a peer's change", async () => {
    const { ada, bo } = await sharing(machine, { edited: false });
    await ada.read("app.ts");
    await bo.edit("app.ts", "return 2", "return 3");
    expect((await ada.read("notes.md")).context).toBe(
      `Abreast: ${bo.label} has changed "app.ts" (line 8) since you read it.`,
    );
    await bo.edit("app.ts", "return 3", "return 4");
    expect((await ada.read("app.ts")).context).toBe("");
    await bo.edit("app.ts", "return 4", "return 5");
    expect((await ada.read("notes.md")).context).toContain("since you read it");
  });
});

describe("whose a change is", () => {
  test("the person's line stays the person's, and so does a save during a test run", async () => {
    const { checkout, ada } = await sharing(machine, { edited: false });
    checkout.edit("app.ts", "return 2", "return 'user'");
    await ada.edit("app.ts", "return 1", "return 'ada'");
    const tests = await ada.requestShell("npx vitest run");
    checkout.write({ "notes.md": "notes\nsaved\n" });
    await tests.succeed();
    expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
    expect(await changesOf(checkout, "person")).toEqual(["-  return 2;", "+  return 'user';", "+saved"]);
    expect((await ada.requestShell("git checkout app.ts")).refusal).toContain("The person has changes");
  });

  test("a line that the person corrects stays its author's, and so does a save in the middle of an edit", async () => {
    const { checkout, ada } = await sharing(machine);
    checkout.edit("app.ts", "'ada'", "'Ada'");
    const edit = await ada.requestEdit("app.ts", "function one", "function first");
    checkout.edit("app.ts", "function one", "function first");
    checkout.write({ "app.ts": `${checkout.read("app.ts")}// mine\n` });
    await edit.succeed();
    expect(await changesOf(checkout, ada.name)).toEqual(
      expect.arrayContaining(["+  return 'Ada';", "+export function first() {"]),
    );
    expect(await changesOf(checkout, "person")).toEqual(["+// mine"]);
  });

  test("with several scripts a change is unknown's, unless only one names the file", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    const [one, two] = [await ada.requestShell("./generate out.json"), await bo.requestShell("./build")];
    checkout.write({ "out.json": "{}\n", "other.txt": "other\n" });
    await two.succeed();
    await one.succeed();
    expect((await checkout.json("diff", ada.name))[0].files).toEqual([
      { path: "out.json", added: 1, removed: 0, inferred: false },
    ]);
    expect(await changesOf(checkout, "unknown")).toEqual(["+other"]);
    expect(await bo.agents("assign", "me", "--", "out.json")).toMatchObject({ code: 1 });
    expect(await bo.agents("assign", "me", "--", "other.txt")).toMatchObject({ code: 0 });
    expect(await changesOf(checkout, bo.name)).toEqual(["+other"]);
  });

  test("a formatter keeps authors, and loses nothing", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    const format = await bo.requestShell("npm run format");
    expect(format.refusal).toBeUndefined();
    checkout.edit("app.ts", /'/g, '"');
    expect([(await format.succeed()).context, (await ada.read()).context]).toEqual(["", ""]);
    expect(await changesOf(checkout, ada.name)).toEqual(["-  return 1;", '+  return "ada";']);
  });

  test("authors follow a rename, a partial commit and a stash that comes back", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    await checkout.must(["git", "apply", "--cached"], { stdin: (await bo.agents("diff")).stdout });
    await checkout.git("commit", "-m", "Part");
    expect([await changesOf(checkout, ada.name), await changesOf(checkout, bo.name)]).toEqual([ADAS, []]);
    await checkout.git("stash");
    await bo.prompt();
    await checkout.git("stash", "pop");
    await bo.prompt();
    expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
    await checkout.git("mv", "app.ts", "main.ts");
    expect((await ada.read()).context).not.toContain("restore");
    expect((await checkout.json("who", "main.ts")).authors).toContainEqual(
      expect.objectContaining({ label: ada.label, lines: [[4, 4]] }),
    );
  });

  test("lines that the person touches up and commits at once are not lost", async () => {
    const { checkout, ada } = await sharing(machine);
    checkout.edit("app.ts", "'ada'", "'Ada Lovelace'");
    await checkout.commitAll();
    expect([(await ada.read()).context, await checkout.holders()]).toEqual(["", {}]);
  });

  test("lines that a soft reset takes back out of a commit are their author's again", async () => {
    const { checkout, ada } = await sharing(machine, { edited: false });
    await ada.edit("app.ts", "return 1", "return 'ada'");
    await ada.shell("git commit -qam Work");
    await ada.shell("git reset --soft HEAD~");
    expect((await checkout.json("who", "app.ts")).authors).toMatchObject([{ label: ada.label, inferred: false }]);
  });

  test("a whole-file write that lands late on a peer's new lines is a loss, and both are told", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    const late = APP.replace("return 1", "return 'ada'");
    const write = await ada.requestWrite("app.ts", late);
    // In place of waiting for the file to come free.
    checkout.write({ "abreast.config.json": '{ "guard": { "mode": "warn" } }' });
    await bo.edit("app.ts", "return 1", "return 'bo'");
    checkout.write({ "app.ts": late });
    expect((await write.succeed()).context).toContain(`work of ${bo.label} in "app.ts" was lost`);
    expect((await bo.read()).context).toContain("agents restore app.ts");
  });

  test("after /clear the successor is told what it has, and a sweep of it needs confirming", async () => {
    const { checkout, ada } = await sharing(machine, { edited: false });
    await ada.write("new.ts", "last task\n");
    await ada.end("clear");
    const next = checkout.newcomer();
    expect((await next.start("clear")).context).toContain('"new.ts" are yours from before');
    expect((await next.requestShell("git clean -fd")).refusal).toStartWith("Abreast stopped this once");
    expect(await next.agents("discard")).toMatchObject({ code: 1, stderr: expect.stringContaining("name their path") });
    expect(await next.agents("discard", "new.ts")).toMatchObject({ code: 0 });
  });

  test("a return to an earlier version with no hook is a loss", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    checkout.edit("app.ts", "return 'bo'", "return 2");
    expect((await bo.read()).context).toMatch(/overwritten outside.*ask before.*agents restore app.ts/);
    expect((await ada.read()).context).not.toContain("keep that change");
    await bo.agents("restore", "app.ts");
    expect(await changesOf(checkout, bo.name)).toEqual(BOS);
  });

  test("a commit that waited at a dialog holds nobody up, and both are told what it took", async () => {
    const { checkout, ada, bo } = await sharing(machine, { edited: false });
    await bo.edit("app.ts", "return 2", "return 'bo'");
    const commit = await bo.requestShell("git add -A && git commit -m all");
    expect((await ada.edit("app.ts", "return 1", "return 'ada'")).refusal).toBeUndefined();
    await checkout.commitAll();
    expect((await commit.succeed()).context).toContain(`work of ${ada.label} in "app.ts" went into a commit`);
    expect((await ada.read()).context).toContain(`went into a commit during a command of ${bo.label}`);
  });
});

describe("the record", () => {
  test.each([
    ["missing", (path) => rmSync(path)],
    ["damaged", (path) => writeFileSync(path, '{"weave":')],
  ])("when it is %s, the whole file is guarded for all who had lines in it", async (_, harm) => {
    const { checkout, ada, bo } = await sharing(machine);
    const records = join(checkout.state, "steps");
    for (const name of readdirSync(records)) harm(join(records, name));
    expect((await bo.requestShell("git checkout app.ts")).refusal).toContain(ada.label);
    expect((await ada.requestShell("git checkout app.ts")).refusal).toContain(bo.label);
    expect(await changesOf(checkout, "unknown")).toEqual([...ADAS, ...BOS]);
  });

  test.skipIf(!strace)("it survives a kill of the hook at any of its writes", async () => {
    const { checkout, ada, bo } = await sharing(machine);
    let kills = 0;
    for (const syscall of ["write,pwrite64", "rename,renameat,renameat2", "fsync,fdatasync"]) {
      for (let nth = 1, killed = true; killed; nth++) {
        const line = `// ${syscall.slice(0, 5)} ${nth}`;
        const input = {
          file_path: checkout.at("app.ts"),
          old_string: "export function two",
          new_string: `${line}\nexport function two`,
        };
        const call = await bo.request("Edit", input);
        checkout.edit("app.ts", input.old_string, input.new_string);
        const result = {
          session_id: bo.id,
          cwd: checkout.path,
          hook_event_name: "PostToolUse",
          tool_name: "Edit",
          tool_use_id: call.id,
        };
        const stdin = JSON.stringify({ ...result, tool_input: input });
        killed = (await checkout.run([...killedAt(syscall, nth), machine.hook, "claude-code"], { stdin })).code !== 0;
        kills += Number(killed);
        await call.endBatch();
      }
    }
    // The step and the events are each written and flushed.
    expect(kills).toBeGreaterThanOrEqual(4);
    expect([await changesOf(checkout, ada.name), await changesOf(checkout, "person")]).toEqual([ADAS, []]);
    expect(await changesOf(checkout, bo.name)).toHaveLength(BOS.length + kills + 3);
  });
});
