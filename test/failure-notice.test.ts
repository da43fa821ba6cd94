import { expect, test } from "bun:test";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

/** Plays a command that ends with this output, and gives what the session is told. */
async function ends(session, command, output, { fails = true, interrupted = false } = {}) {
  const { id } = await session.requestShell(command);
  const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: id };
  const heard = fails
    ? await session.send("PostToolUseFailure", { ...call, error: `Exit code 1\n${output}`, is_interrupt: interrupted })
    : await session.send("PostToolUse", { ...call, tool_response: { stdout: output, stderr: "" } });
  return heard.context;
}

async function scene() {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  await ada.write("src/free.ts");
  await bo.write("src/a.ts");
  await bo.write("src/b.ts");
  return { checkout, ada, bo };
}

test("a failure names the peers' files, those in the output first, and again only when that changes", async () => {
  const { checkout, ada, bo } = await scene();
  const output = "\x1b[96msrc/a.ts\x1b[0m:1:1 - the password is swordfish";
  expect(await ends(ada, "npm test", output)).toBe(
    `That result may come from others' uncommitted changes: "src/a.ts", "src/b.ts" by ${bo.label}.\n` +
      "Leave those to them. `agents run -- <command>` runs it on HEAD plus your changes alone.",
  );
  await bo.edit("src/a.ts", "edit", "second edit");
  expect(await ends(ada, "npm test", output)).toBe("");
  expect(await ends(ada, "make", "no file")).toBe("");
  expect(await ends(ada, "make", `at ${checkout.at("src/b.ts")}:3`)).toContain('"src/b.ts", "src/a.ts"');
  for (const name of ["c", "d", "e", "f"]) await bo.write(`src/${name}.ts`);
  expect(await ends(ada, "make", "no file")).toContain(`"src/c.ts" by ${bo.label}; +2 more.`);
  const stored = await checkout.run(["grep", "-r", "swordfish", checkout.state], { env: { PATH: process.env.PATH } });
  expect(stored).toMatchObject({ code: 1, stdout: "" });
});

test("looking, git, an interruption and a private run are no failures of the code", async () => {
  const { ada } = await scene();
  for (const command of ["grep -r x src", "ls src/c.ts", "git diff --exit-code", "git push", "agents run -- npm test"])
    expect([command, await ends(ada, command, "src/a.ts")]).toEqual([command, ""]);
  expect(await ends(ada, "npm test", "src/a.ts", { interrupted: true })).toBe("");
  expect(await ends(ada, "agents set-task Parser && npm test > out.log", "")).toContain("agents run");
});

test("without an exit code, the output has to name a peer's file or read as a failure", async () => {
  const { checkout, ada, bo } = await scene();
  await bo.write("docs/b notes.md");
  await bo.write("packages/ui/src/view.ts");
  checkout.write({ "lib/a.ts": "" });
  const piped = (output) => ends(ada, "npm test 2>&1 | tail", output, { fails: false });
  for (const output of [
    "3 pass\n0 fail",
    "src/free.ts lib/a.ts src/data.ts src/a.tsx src/a.ts.map node_modules/x/src/a.ts",
  ])
    expect([output, await piped(output)]).toEqual([output, ""]);
  expect(await piped("warning in docs/b notes.md.")).toContain('changes: "docs/b notes.md"');
  expect(await piped("src/view.ts(3,1): unused")).toContain('changes: "packages/ui/src/view.ts"');
  expect(await piped("2 pass\n1 fail")).toContain(bo.label);
});

test("it is silent about one's own work, one's subagent's and the person's, and about finished work unless named", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  checkout.write({ "README.md": "the person's\n" });
  await ada.write("src/free.ts");
  await (await ada.subagent()).write("src/b.ts");
  await bo.write("src/a.ts");
  await bo.end();
  expect(await ends(ada, "npm test", "README.md src/free.ts src/b.ts")).toBe("");
  expect(await ends(ada, "npm test", "src/a.ts")).toContain(`changes: "src/a.ts" by ${bo.label}.`);
});
