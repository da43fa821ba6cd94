// A sandbox as Codex makes one: the checkout is writable and its git directory is not.
import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

const UNSHARE = ["unshare", ...(process.getuid() === 0 ? [] : ["--map-current-user", "--keep-caps"]), "--mount"];
const canMount = Bun.which("unshare") !== null && Bun.spawnSync([...UNSHARE, "true"]).success;

function sandboxed(session, command, stdin?) {
  const script = `mount --bind .git .git && mount -o remount,bind,ro .git && ${command}`;
  const env = { ...session.shellEnv, PATH: `${machine.bin}:${process.env.PATH}`, TMPDIR: "/nowhere" };
  return session.folder.run([...UNSHARE, "sh", "-c", script], { env, stdin });
}

describe.skipIf(!canMount)("with the state read-only", () => {
  test("writes are requested, shown at once to their sender, and applied once by its next hook", async () => {
    const checkout = await checkoutOn(machine);
    const [ada, bo] = await checkout.sessions(2);
    const { code, stdout } = await sandboxed(ada, "agents set-task Parser && agents claim src/a.ts && agents status");
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^Requested: .*\nRequested: .*task +Parser.*files +src\/a.ts/s),
    ]);
    await bo.read();
    expect(await checkout.holders()).toEqual({});
    await ada.read();
    await ada.read();
    expect(await checkout.holders()).toEqual({ "src/a.ts": ada.name });
    expect((await checkout.events()).filter(({ type }) => type === "task.set")).toHaveLength(1);
  });

  test("a claim on a held file fails at once, and one that loses later is reported", async () => {
    const checkout = await checkoutOn(machine);
    const [ada, bo] = await checkout.sessions(2);
    await bo.write("src/b.ts");
    expect(await sandboxed(ada, "agents claim src/b.ts")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(bo.label),
    });
    await sandboxed(ada, "agents wait src/a.ts");
    await bo.write("src/a.ts");
    expect((await ada.read()).context).toContain(`was not applied. ${bo.label} (in a turn) has changes in "src/a.ts"`);
  });

  test("a wait is told to the holder, and ends with the claim", async () => {
    const checkout = await checkoutOn(machine);
    const [ada, bo] = await checkout.sessions(2);
    await bo.write("src/b.ts");
    const waiting = sandboxed(ada, "agents wait src/b.ts");
    while (!(await bo.read()).context.includes(`${ada.label} is waiting`));
    await bo.agents("release");
    expect(await waiting).toMatchObject({ code: 0 });
    await ada.read();
    expect(await checkout.json("who", "src/b.ts")).toMatchObject({ reserved_by: ada.label, waiting: [] });
  });

  test("a binary and an ignored file are kept through discards and restores with no hook between", async () => {
    const checkout = await checkoutOn(machine);
    const [ada] = await checkout.sessions(1);
    await ada.write("logo.png", "\0first");
    await ada.write("dist/out.txt", "ignored");
    const lines = [
      "agents discard",
      "agents restore logo.png",
      "rm dist/out.txt",
      "agents restore --all",
      "agents discard",
    ];
    expect(await sandboxed(ada, lines.join(" && "))).toMatchObject({ code: 0 });
    expect([checkout.has("logo.png"), checkout.read("dist/out.txt")]).toEqual([false, "ignored"]);
    expect((await ada.read()).context).toBe("");
    await ada.agents("restore", "logo.png");
    expect(checkout.read("logo.png")).toBe("\0first");
    expect(await checkout.must(["agents", "restore"])).toStartWith("Nothing to restore");
  });

  test("diff, discard and restore work, and no hook takes them for damage", async () => {
    const checkout = await checkoutOn(machine);
    const [ada, bo] = await checkout.sessions(2);
    await ada.edit("src/a.ts", "a\n", "ada\na\n");
    await bo.edit("src/a.ts", "\na\n", "\na\nbo\n");
    expect((await sandboxed(ada, "TMPDIR=/tmp agents diff")).stdout).toEndWith("+ada\n a\n");
    expect(await sandboxed(ada, "agents discard")).toMatchObject({ code: 0, stderr: "" });
    expect([checkout.read("src/a.ts"), (await bo.read()).context]).toEqual(["a\nbo\n", ""]);
    expect(await sandboxed(ada, "agents restore src/a.ts")).toMatchObject({ code: 0, stderr: "" });
    expect([checkout.read("src/a.ts"), (await bo.read()).context]).toEqual(["ada\na\nbo\n", ""]);
    expect((await ada.agents("diff")).stdout).toEndWith("+ada\n a\n");
  });

  test("a held file that cannot be read is still guarded, and stops nothing", async () => {
    const checkout = await checkoutOn(machine);
    const [ada, bo] = await checkout.sessions(2);
    await ada.write("src/a.ts");
    chmodSync(checkout.at("src/a.ts"), 0);
    const call = { tool_name: "Write", tool_input: { file_path: "src/a.ts" } };
    const stdin = JSON.stringify({ session_id: bo.id, cwd: checkout.path, hook_event_name: "PreToolUse", ...call });
    // In a user namespace that maps nobody, even root has no special rights.
    const { stdout } = await checkout.run([Bun.which("unshare"), "--user", machine.hook, "claude-code"], { stdin });
    expect(JSON.parse(stdout)).toMatchObject({
      hookSpecificOutput: { permissionDecision: "deny" },
      systemMessage: expect.stringContaining("no copy could be kept"),
    });
  });

  test("restore brings work back, and what it replaced is kept", async () => {
    const checkout = await checkoutOn(machine);
    const [ada] = await checkout.sessions(1);
    await ada.write("src/a.ts", "work\n");
    checkout.write({ "src/a.ts": "clobbered\n" });
    expect(await sandboxed(ada, "agents restore src/a.ts")).toMatchObject({ code: 0 });
    expect([checkout.read("src/a.ts"), (await ada.read()).context]).toEqual(["work\n", ""]);
    expect((await checkout.agents("restore")).stdout).toContain("replaced by a restore");
  });

  test("a hook lets the agent go on and says why, and a person is told the remedy", async () => {
    const checkout = await checkoutOn(machine);
    const [ada] = await checkout.sessions(1);
    const payload = JSON.stringify({ session_id: ada.id, cwd: checkout.path, hook_event_name: "Stop" });
    const { code, stdout } = await sandboxed(ada, checkout.command(), payload);
    expect([code, JSON.parse(stdout)]).toEqual([0, { systemMessage: expect.stringContaining("read-only") }]);
    expect(await sandboxed({ folder: checkout }, `agents send ${ada.name} Hello`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Make it writable"),
    });
  });
});
