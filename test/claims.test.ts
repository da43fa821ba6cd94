import { describe, expect, test } from "bun:test";
import { renameSync, symlinkSync } from "node:fs";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

async function pair(settings?: object) {
  const checkout = await checkoutOn(machine, { settings });
  const [ada, bo] = await checkout.sessions(2);
  return { checkout, ada, bo };
}

describe("taking a claim", () => {
  test("a claim holds before its write lands", async () => {
    const { ada, bo } = await pair();
    await ada.agents("set-task", "Rename the parser");
    await ada.requestWrite("src/a.ts");
    const { refusal } = await bo.requestWrite("src/a.ts");
    expect(refusal).toContain(`${ada.label} (in a turn, task "Rename the parser") is writing "src/a.ts"`);
    expect(refusal).toEndWith("Try again in a moment.");
  });

  test("a call that passes is never answered with allow", async () => {
    const { ada } = await pair();
    expect((await ada.requestWrite("src/a.ts")).stdout).toBe("");
  });

  test("each of many races has exactly one winner", async () => {
    const checkout = await checkoutOn(machine);
    const racers = await checkout.sessions(5);
    for (let round = 0; round < 4; round++) {
      const calls = await Promise.all(racers.map((racer) => racer.requestWrite(`src/race-${round}.ts`)));
      expect(calls.filter(({ refusal }) => !refusal)).toHaveLength(1);
    }
    expect(await checkout.json("ledger", "verify")).toMatchObject({ diagnostics: [], intake_signals: 0 });
  });

  test("every spelling of a path is the same file", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.requestWrite("src/unborn.ts");
    symlinkSync("src/a.ts", checkout.at("link.ts"));
    symlinkSync("src/unborn.ts", checkout.at("dangling.ts"));
    symlinkSync("../src", checkout.at("docs/code"));
    symlinkSync(checkout.path, `${checkout.path}-alias`);
    const spellings = ["./src/a.ts", "docs/../src//a.ts", "link.ts", "dangling.ts", "docs/code/a.ts"];
    for (const path of [
      ...spellings,
      "docs/code/../src/a.ts",
      "nowhere/../src/a.ts",
      `${checkout.path}-alias/src/a.ts`,
    ]) {
      expect([path, (await bo.requestWrite(path)).refusal]).toEqual([path, expect.stringContaining(ada.label)]);
    }
    expect((await bo.request("NotebookEdit", { notebook_path: "src/a.ts" })).refusal).toBeDefined();
  });

  test("a large write is judged like a small one", async () => {
    const { ada, bo } = await pair();
    await ada.write("src/a.ts");
    expect((await bo.requestWrite("src/a.ts", "x".repeat(20_000_000))).refusal).toContain(ada.label);
  });

  test("ignored files, git's own, and files outside the checkout are not claimed", async () => {
    const { checkout, ada, bo } = await pair();
    checkout.write({ "dist/old.js": "" });
    for (const path of ["dist/old.js", "dist/new.js", "run.log", ".git/info/notes", `${machine.root}/outside.txt`]) {
      await ada.requestWrite(path);
      expect((await bo.requestWrite(path)).refusal).toBeUndefined();
    }
    expect(await checkout.holders()).toEqual({});
  });

  test("files in a nested repository are claimed in the outer checkout, and freed by their own commit", async () => {
    const { checkout, ada } = await pair();
    checkout.write({ "vendor/lib/x.ts": "x\n" });
    const nested = checkout.cd("vendor/lib");
    await nested.git("init", "--quiet");
    await nested.commitAll();
    const inside = await checkout.newcomer({ cwd: nested.path }).begin();
    await inside.write("x.ts");
    expect((await ada.requestWrite("vendor/lib/x.ts")).refusal).toContain(inside.label);
    await nested.commitAll();
    expect((await ada.requestWrite("vendor/lib/x.ts")).refusal).toBeUndefined();
  });

  test("claims survive moving the checkout", async () => {
    const { checkout, ada } = await pair();
    await ada.write("src/a.ts");
    renameSync(checkout.path, `${checkout.path} moved`);
    expect(
      (await checkout.cd(`../${checkout.path.split("/").at(-1)} moved`).agents("who", "src/a.ts")).stdout,
    ).toContain(`has changes by ${ada.label}`);
  });
});

describe("how long a claim lasts", () => {
  test("a commit frees it, whoever commits", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await checkout.commitAll();
    expect(await checkout.holders()).toEqual({});
    expect(await bo.write("src/a.ts")).toMatchObject({ refusal: undefined, context: "" });
    expect((await ada.read()).context).toBe("");
  });

  test("a failed call gives back what it took, and nothing more", async () => {
    const { checkout, ada } = await pair();
    await ada.write("src/a.ts");
    checkout.write({ "src/free.ts": "a person's edit\n" });
    await (await ada.requestWrite("src/a.ts")).fail();
    await (await ada.requestWrite("src/free.ts")).fail();
    await (await ada.requestWrite("src/b.ts")).endBatch();
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
  });

  test("it outlives its session, and a resumed session has it still", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.end();
    expect(await checkout.json("list")).toHaveLength(1);
    await ada.start("resume");
    expect((await bo.requestWrite("src/a.ts")).refusal).toContain(ada.label);
  });

  test.each([
    ["by its pid", { CLAUDE_PID: `${process.pid}` }],
    ["with no pid", {}],
  ])("the session that /clear starts inherits it, %s", async (_, env) => {
    const checkout = await checkoutOn(machine);
    const before = await checkout.newcomer({ env }).begin();
    await before.write("src/a.ts");
    await before.end("clear");
    const after = checkout.newcomer({ env });
    await after.start("clear");
    expect(await checkout.holders()).toEqual({ "src/a.ts": after.name });
  });

  test("one asked for holds a clean file until it is released, or edited and committed", async () => {
    const { checkout, ada, bo } = await pair();
    expect(await ada.agents("claim", "src/a.ts", "src/b.ts", "src/unborn.ts")).toMatchObject({ code: 0 });
    expect((await bo.requestWrite("src/unborn.ts")).refusal).toContain(ada.label);
    await ada.write("src/a.ts");
    await checkout.commitAll();
    await ada.agents("release", "src/unborn.ts");
    expect(await checkout.holders()).toEqual({ "src/b.ts": ada.name });
  });

  test("claim takes all its files or none", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    expect(await bo.agents("claim", "src/free.ts", "src/a.ts")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(ada.label),
    });
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
  });

  test("each claim event is caused by the one before it on that file", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await checkout.commitAll();
    await bo.write("src/a.ts");
    const chain = (await checkout.events()).filter(({ type }) => type.startsWith("claim."));
    expect(chain.map(({ type }) => type.slice(6))).toEqual([
      "taken",
      "updated",
      "updated",
      "released",
      "taken",
      "updated",
    ]);
    expect(chain.slice(1).map(({ caused_by }) => caused_by)).toEqual(chain.slice(0, -1).map(({ id }) => [id]));
  });
});

describe("the holder's standing", () => {
  test("a parent and its subagent edit each other's lines, siblings are peers, and the work passes to the parent", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts", "parent\n");
    const [one, two] = [await ada.subagent(), await ada.subagent()];
    expect(await one.edit("src/a.ts", "parent", "child")).toMatchObject({ refusal: undefined, context: "" });
    await one.write("src/b.ts", "one\n");
    expect((await two.requestEdit("src/b.ts", "one", "two")).refusal).toStartWith("Abreast refused");
    for (const command of ["git stash", "git reset --hard", "git commit -am all"])
      expect((await two.requestShell(command)).refusal).toStartWith("Abreast refused");
    expect((await ada.requestShell("rm src/b.ts")).refusal).toStartWith("Abreast stopped this once");
    await one.send("SubagentStop");
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name, "src/b.ts": ada.name });
    expect((await bo.requestWrite("src/b.ts")).refusal).toContain(ada.label);
  });

  test("a stale author keeps its lines, and its reservations lapse unless a call is open", async () => {
    const { checkout, ada, bo } = await pair();
    const [cy] = await checkout.sessions(1);
    await ada.write("src/a.ts", "an hour\n");
    await ada.agents("claim", "src/free.ts");
    await cy.agents("claim", "src/b.ts");
    await cy.requestShell("sleep 600");
    await checkout.letGoStale();
    expect((await bo.requestShell("git add -A")).refusal).toContain("stale");
    expect((await bo.requestWrite("src/b.ts")).refusal).toContain(cy.label);
    expect((await bo.write("src/free.ts")).context).toBe("");
    expect((await bo.edit("src/a.ts", "\n", "\ndebug\n")).context).toContain(`${ada.label} (stale) also has`);
    expect((await bo.requestShell("git checkout -- src/a.ts")).refusal).toContain("`agents discard -- src/a.ts`");
    await bo.agents("discard", "--", "src/a.ts");
    expect(checkout.read("src/a.ts")).toBe("an hour\n");
  });

  test("an ended author's work may be rewritten, staged and committed, and swept away only by confirming", async () => {
    const { ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.write("src/b.ts");
    await ada.end();
    expect((await bo.requestShell("git reset --hard")).refusal).toContain(`${ada.label} (ended)`);
    expect((await bo.edit("src/a.ts", "edit", "mine")).context).toContain("this rewrites uncommitted lines");
    expect(await bo.shell("git add -A && git commit -m all")).toMatchObject({
      result: { code: 0 },
      context: expect.stringContaining("also takes the changes"),
    });
  });

  test("done counts as ended, until the next edit", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.write("src/b.ts");
    await ada.agents("lifecycle", "done");
    expect((await bo.edit("src/a.ts", "edit", "mine")).context).toContain(`${ada.label} (done)`);
    await ada.write("src/free.ts");
    expect((await checkout.json("list"))[0]).toMatchObject({ name: ada.name, lifecycle: "active" });
    expect((await bo.requestEdit("src/b.ts", "edit", "mine")).refusal).toContain(ada.label);
  });

  test("with guard.claims set to files, an edit reserves its whole file", async () => {
    const { ada, bo } = await pair({ guard: { claims: "files" } });
    await ada.edit("src/a.ts", "a\n", "a\nada\n");
    expect((await bo.requestEdit("src/a.ts", "a\nada", "bo\na\nada")).refusal).toContain("has reserved");
    await ada.agents("release");
    expect((await bo.requestEdit("src/a.ts", "a\nada", "bo\na\nada")).refusal).toBeUndefined();
  });

  test("a person can reserve a file", async () => {
    const { checkout, ada } = await pair();
    await checkout.must(["agents", "claim", "src/a.ts"]);
    expect((await ada.requestWrite("src/a.ts")).refusal).toContain('The person has reserved "src/a.ts"');
    expect(await ada.agents("release", "--from", "person")).toMatchObject({ code: 1 });
    await checkout.must(["agents", "release"]);
    expect((await ada.requestWrite("src/a.ts")).refusal).toBeUndefined();
  });

  test("the same file in another worktree gives one warning", async () => {
    const { checkout, ada } = await pair();
    await checkout.git("worktree", "add", "--quiet", ".claude/worktrees/side");
    const side = await checkout.newcomer({ cwd: checkout.at(".claude/worktrees/side") }).begin();
    await ada.write("src/a.ts");
    expect((await side.write("src/a.ts")).context).toContain("Expect a merge conflict");
    expect(await side.write("src/a.ts", "again\n")).toMatchObject({ refusal: undefined, context: "" });
    expect((await side.requestShell("git reset --hard")).refusal).toBeUndefined();
    expect((await side.requestWrite(checkout.at("src/a.ts"))).refusal).toContain(ada.label);
  });

  test("anyone may edit and commit a shared file, and nobody may discard a peer's change to it", async () => {
    const { ada, bo } = await pair();
    await ada.write("package.json", '{"a":1}\n');
    expect((await bo.write("package.json", '{"a":1,"b":2}\n')).context).toContain(`${ada.label} (in a turn) also has`);
    expect((await ada.read()).context).toBe("");
    expect((await bo.requestShell("git checkout -- package.json")).refusal).toContain(ada.label);
    expect((await ada.requestShell("git checkout -- package.json")).refusal).toContain(bo.label);
    expect((await bo.shell("git commit -m deps -- package.json")).result).toMatchObject({ code: 0 });
  });

  test("guard.shared replaces the default list", async () => {
    const { ada, bo } = await pair({ guard: { shared: ["docs/**"] } });
    await ada.write("package.json");
    await ada.write("docs/guide.md");
    expect((await bo.requestEdit("package.json", "edit", "mine")).refusal).toBeDefined();
    expect((await bo.requestEdit("docs/guide.md", "edit", "mine")).refusal).toBeUndefined();
  });

  test("release --from is for a person, and for a session only on a stale holder", async () => {
    const { checkout, ada, bo } = await pair();
    for (const path of ["src/a.ts", "src/b.ts"]) await ada.write(path);
    expect(await bo.agents("release", "src/a.ts")).toMatchObject({ code: 1 });
    expect(await bo.agents("release", "--from", ada.name)).toMatchObject({ code: 1 });
    expect(await checkout.agents("release", "src/a.ts", "--from", ada.label)).toMatchObject({ code: 0 });
    expect((await ada.read()).context).toContain('person released your claim on "src/a.ts"');
    await checkout.letGoStale();
    expect(await bo.agents("release", "--from", ada.name)).toMatchObject({ code: 0, stdout: 'Released "src/b.ts".\n' });
  });
});

describe("edges", () => {
  test("a git add takes nothing over", async () => {
    const { ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.end();
    await (await bo.requestShell("git add src/a.ts")).fail();
    expect((await bo.requestShell("git reset --hard")).refusal).toContain(ada.label);
  });

  test("a share in a file comes with a change, and outlasts release", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("package.json");
    await (await bo.requestEdit("package.json", "\n", "\nmore\n")).fail();
    expect((await checkout.json("list")).map(({ files }) => files)).toEqual([["package.json"], []]);
    await bo.edit("package.json", "\n", "\nmore\n");
    await bo.agents("release");
    expect((await checkout.json("list")).map(({ files }) => files)).toEqual([["package.json"], ["package.json"]]);
    expect((await ada.requestShell("git restore package.json")).refusal).toStartWith("Abreast stopped this once");
  });

  test("a patch may not delete a peer's change to a shared file", async () => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code", "codex"] });
    const [ada] = await checkout.sessions(1);
    await ada.write("package.json");
    const tool_input = { command: "*** Begin Patch\n*** Delete File: package.json\n*** End Patch" };
    const payload = {
      session_id: "c",
      cwd: checkout.path,
      hook_event_name: "PreToolUse",
      tool_name: "apply_patch",
      tool_input,
    };
    expect((await checkout.hook(payload, { client: "codex" })).stdout).toContain('"deny"');
  });

  test("/clear passes on unread messages and stash entries", async () => {
    const { checkout, ada, bo } = await pair();
    await ada.write("src/a.ts");
    await ada.shell("git stash");
    await bo.agents("send", ada.name, "Still there?");
    await ada.end("clear");
    const heir = checkout.newcomer();
    expect((await heir.start("clear")).context).toContain("Still there?");
    expect((await heir.requestShell("git stash pop")).refusal).toBeUndefined();
  });

  test("the subagent of a killed client stands in nobody's way", async () => {
    const { checkout, bo } = await pair();
    const client = Bun.spawn([Bun.which("sleep"), "600"]);
    const doomed = await checkout.newcomer({ env: { CLAUDE_PID: `${client.pid}` } }).begin();
    await (await doomed.subagent()).write("src/a.ts");
    client.kill("SIGKILL");
    await client.exited;
    expect((await bo.edit("src/a.ts", "edit", "mine")).context).toContain(`${doomed.label} (ended)`);
  });

  test("a parent's release covers its subagents, and --session does not revive an ended session", async () => {
    const { checkout, ada } = await pair();
    await (await ada.subagent()).write("src/a.ts");
    expect((await ada.agents("release")).stdout).toBe('Released "src/a.ts".\n');
    await ada.end();
    expect(await checkout.agents("status", "--session", ada.name)).toMatchObject({ code: 1 });
    expect(await checkout.json("list")).toHaveLength(1);
  });

  test("requests with no id, or one id, are separate calls, and neither a directory nor an impossible path is claimed", async () => {
    const { checkout, ada } = await pair();
    for (const file_path of ["src/a.ts", "src/b.ts", "src", `${"d/".repeat(20_000)}x`]) {
      await ada.send("PreToolUse", { tool_name: "Write", tool_input: { file_path } });
    }
    for (const file_path of ["one.ts", "two.ts"]) {
      await ada.send("PreToolUse", { tool_name: "Write", tool_input: { file_path }, tool_use_id: "same" });
    }
    expect(Object.keys(await checkout.holders()).sort()).toEqual(["one.ts", "src/a.ts", "src/b.ts", "two.ts"]);
  });
});
