// Who has a session's lines once its client has given it another id, and what a teammate is to its lead.
import { describe, expect, test } from "bun:test";
import { checkoutOn, Session } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

describe("a forked session", () => {
  /** Two sessions have a file each. Some end, for these reasons, and then a third starts. */
  async function after(reasons: string[], source = "fork") {
    const checkout = await checkoutOn(machine);
    const sessions = await checkout.sessions(2);
    const [ada, bo] = sessions;
    await ada.write("src/a.ts");
    await bo.write("src/b.ts");
    await Promise.all(reasons.map((reason, at) => sessions[at].end(reason)));
    const next = checkout.newcomer();
    const { context } = await next.start(source);
    return { holders: await checkout.holders(), context, ada, bo, next };
  }

  test("takes over from the one that has just gone to the background, and is told", async () => {
    const { holders, context, bo, next } = await after(["prompt_input_exit"]);
    expect(holders).toEqual({ "src/a.ts": next.name, "src/b.ts": bo.name });
    expect(context).toContain("src/a.ts");
  });

  test.each([
    ["two sessions have just exited", ["prompt_input_exit", "prompt_input_exit"], "fork"],
    ["the session ended in another way", ["other"], "fork"],
    ["no session has ended", [], "fork"],
    ["it is no fork, but a fresh start", ["prompt_input_exit"], "startup"],
    ["it follows a /clear, and two sessions were cleared", ["clear", "clear"], "clear"],
  ])("inherits nothing if %s", async (_, reasons, source) => {
    const { holders, ada, bo } = await after(reasons, source);
    expect(holders).toEqual({ "src/a.ts": ada.name, "src/b.ts": bo.name });
  });
});

test("a teammate is a peer of its lead and of other teammates, and is idle between its turns", async () => {
  const checkout = await checkoutOn(machine);
  const lead = await checkout.newcomer().begin();
  const teammate = (name: string) => new Session(checkout, lead.id, lead.folder, {}, `a${name}-0123456789abcdef`, name);
  const [alice, bob] = [teammate("alice"), teammate("bob")];
  const rewrite = (session: Session) =>
    session.request("Edit", { file_path: checkout.at("src/a.ts"), old_string: "alice", new_string: "other" });

  await alice.send("SubagentStart");
  await bob.send("SubagentStart");
  await alice.write("src/a.ts", "alice\n");
  for (const session of [lead, lead, bob, bob]) expect((await rewrite(session)).refusal).toContain("aalice");

  await alice.send("SubagentStop");
  expect(await checkout.json("list")).toContainEqual(
    expect.objectContaining({ instance_id: `claude-code:${alice.agent}`, activity: "idle", files: ["src/a.ts"] }),
  );
  expect((await lead.requestShell("git checkout .")).refusal).toContain("aalice");
  expect((await rewrite(bob)).refusal).toContain("aalice");
  expect((await rewrite(bob)).refusal).toBeUndefined();
});
