import { describe, expect, test } from "bun:test";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

async function trio() {
  const checkout = await checkoutOn(machine, { settings: { ritual: { mode: "off" } } });
  const [ada, bo, cy] = await checkout.sessions(3);
  return { checkout, ada, bo, cy };
}

async function untilWaiting(checkout, path, session) {
  while (!(await checkout.json("who", path)).waiting.includes(session.label)) await Bun.sleep(20);
}

describe("send", () => {
  test("a message waits for a hook that can carry it, and arrives once, even among parallel hooks", async () => {
    const { ada, bo } = await trio();
    expect(await ada.agents("send", bo.label, "Is the\nparser yours?")).toMatchObject({ code: 0 });
    for (const event of ["PermissionRequest", "PreCompact", "Stop"]) expect((await bo.send(event)).stdout).toBe("");
    const heard = await Promise.all([1, 2, 3, 4].map(() => bo.request("Read", {})));
    expect(heard.map(({ context }) => context).filter(Boolean)).toEqual([
      `Abreast: message from ${ada.label} (a peer): "Is the parser yours?"`,
    ]);
  });

  test("messages that do not fit one reply follow in the next, in order", async () => {
    const { checkout, bo } = await trio();
    for (const letter of "abcde") await checkout.agents("send", bo.name, letter.repeat(2000));
    const contexts = [(await bo.request("Read", {})).context, (await bo.request("Read", {})).context];
    for (const context of contexts) expect(context.length).toBeLessThanOrEqual(8000);
    expect(contexts.join("").match(/([a-e])\1{1999}/g)).toEqual([..."abcde"].map((letter) => letter.repeat(2000)));
  });

  test("text that begins with a dash is text", async () => {
    const { ada, bo } = await trio();
    await ada.agents("send", bo.name, "--no-verify is not safe");
    await ada.agents("status", "--task", "--no-color");
    expect((await bo.read()).context).toContain('"--no-verify is not safe"');
    expect((await bo.agents("list")).stdout).toContain('"--no-color"');
  });

  test("one to nobody, to an ended session, or over the limit is refused", async () => {
    const { ada, bo, cy } = await trio();
    await cy.end();
    expect(await ada.agents("send", "nobody", "Hi")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nobody"),
    });
    expect(await ada.agents("send", cy.name, "Hi")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("ended"),
    });
    expect(await ada.agents("send", bo.name, "x".repeat(2001))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("2000"),
    });
  });
});

describe("wait", () => {
  test("waiters are served in the order they came, and the holder hears of each once", async () => {
    const { checkout, ada, bo, cy } = await trio();
    await ada.write("src/a.ts");
    expect(await bo.agents("wait", "src/a.ts", "--timeout", "0")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(new RegExp(`Timed out.*${ada.label} .* has changes in "src/a.ts"`, "s")),
    });
    const first = bo.agents("wait", "src/a.ts");
    await untilWaiting(checkout, "src/a.ts", bo);
    const second = cy.agents("wait", "src/a.ts");
    await untilWaiting(checkout, "src/a.ts", cy);
    expect((await ada.read()).context.match(/\S+ is waiting/g)).toEqual([
      `${bo.label} is waiting`,
      `${cy.label} is waiting`,
    ]);
    expect((await ada.read()).context).toBe("");

    await checkout.commitAll();
    expect(await first).toMatchObject({ code: 0 });
    expect(await checkout.holders()).toEqual({ "src/a.ts": bo.name });
    await bo.agents("release");
    expect(await second).toMatchObject({ code: 0 });
    expect(await checkout.holders()).toEqual({ "src/a.ts": cy.name });
  });

  test("a freed file goes to its waiter, even if another asks before the waiter looks", async () => {
    const { checkout, ada, bo, cy } = await trio();
    await ada.write("src/a.ts");
    const waiter = Bun.spawn(["agents", "wait", "src/a.ts"], {
      cwd: checkout.path,
      env: { ...machine.env, ...bo.shellEnv },
      stderr: "ignore",
    });
    await untilWaiting(checkout, "src/a.ts", bo);
    waiter.kill("SIGSTOP");
    await checkout.commitAll();
    const { refusal } = await cy.requestWrite("src/a.ts");
    waiter.kill("SIGCONT");
    expect([refusal, await waiter.exited]).toEqual([expect.stringContaining(bo.label), 0]);
  });

  test("it ends with the author's turn, and a wait that has ended is no news", async () => {
    const { checkout, ada, bo } = await trio();
    await ada.write("src/a.ts");
    const waiting = bo.agents("wait", "src/a.ts");
    await untilWaiting(checkout, "src/a.ts", bo);
    await ada.send("Stop", { stop_hook_active: true });
    expect(await waiting).toMatchObject({ code: 0 });
    expect((await ada.prompt()).context).not.toContain("is waiting");
    expect((await ada.requestEdit("src/a.ts", "edit", "mine")).refusal).toContain(
      `${bo.label} (in a turn) has reserved`,
    );
    await bo.edit("src/a.ts", "\n", "\nmore\n");
    expect((await checkout.json("who", "src/a.ts")).reserved_by).toBeNull();
  });

  test("an idle session's reservation is reported without waiting", async () => {
    const { ada, bo } = await trio();
    await ada.agents("claim", "src/a.ts");
    await ada.stop();
    const { code, stderr } = await bo.agents("wait", "src/a.ts", "--timeout", "3600");
    expect([code, stderr]).toEqual([1, expect.stringContaining("idle")]);
  });

  test("a cycle is named, and the last to join it is asked to yield", async () => {
    const { checkout, ada, bo } = await trio();
    await ada.write("src/a.ts");
    await bo.write("src/b.ts");
    const patient = ada.agents("wait", "src/b.ts");
    await untilWaiting(checkout, "src/b.ts", ada);
    const { code, stderr } = await bo.agents("wait", "src/a.ts");
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${bo.label} -> ${ada.label} -> ${bo.label}`)]);
    expect(stderr).toContain("yield");
    await bo.agents("release");
    expect(await patient).toMatchObject({ code: 0 });
    expect((await ada.read()).context).toContain(`${bo.label} has been asked to yield`);
  });

  test("a waiter that was killed loses its place", async () => {
    const { checkout, ada, bo, cy } = await trio();
    await ada.write("src/a.ts");
    const env = { ...machine.env, ...bo.shellEnv };
    const doomed = Bun.spawn(["agents", "wait", "src/a.ts"], { cwd: checkout.path, env, stderr: "ignore" });
    await untilWaiting(checkout, "src/a.ts", bo);
    doomed.kill("SIGKILL");
    await doomed.exited;
    await ada.agents("release");
    expect(await cy.agents("wait", "src/a.ts", "--timeout", "0")).toMatchObject({ code: 0 });
  });
});
