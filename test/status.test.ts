import { expect, test } from "bun:test";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

/** The resources row depends on how busy this machine is. */
const labelsOf = (box) =>
  [...box.matchAll(/^│ (\w+)/gm)].map(([, label]) => label).filter((label) => label !== "resources");

test("the default box has five rows, --full has them all, and --json is the same either way", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  await ada.write("src/a.ts");
  await ada.write("src/a.ts", "again\n");
  const { stdout: box } = await ada.agents("status", "--task", "Fix the parser");
  expect(box).toStartWith(`┌─ ${ada.label} `);
  expect(labelsOf(box)).toEqual(["task", "lifecycle", "files", "peers", "time"]);
  expect(box).not.toContain("\x1b");

  const { stdout: full } = await ada.agents("status", "--full");
  expect(labelsOf(full).join(" ")).toBe("task lifecycle activity files changes peers parent context session time");
  expect(full).toMatch(/changes +2 edits, 1 file \+1 -\d uncommitted.*context +unknown.*│ resources /s);

  const [plain, withFull] = [await ada.agents("status", "--json"), await ada.agents("status", "--json", "--full")];
  const stable = ({ stdout }) => ({ ...JSON.parse(stdout), time: 0, turn_ms: 0, resources: 0 });
  expect(stable(plain)).toEqual(stable(withFull));
  expect(stable(plain)).toMatchObject({ task: "Fix the parser", files: ["src/a.ts"], peers: [{ name: bo.name }] });
});

test("context comes from the transcript's last usage, however far back, and shows from 80%", async () => {
  const checkout = await checkoutOn(machine);
  const ada = checkout.newcomer();
  const transcript_path = join(machine.root, "transcript.jsonl");
  await ada.send("PreToolUse", {
    tool_name: "Read",
    transcript_path,
    context_window: { context_window_size: 200_000 },
  });
  const boxAt = async (tokens, ...after) => {
    const usage = {
      input_tokens: 50,
      cache_creation_input_tokens: 150,
      cache_read_input_tokens: tokens - 220,
      output_tokens: 20,
    };
    const lines = [
      { type: "assistant", message: { model: "m", usage } },
      { type: "user", text: "x".repeat(900_000) },
      ...after,
    ];
    await Bun.write(transcript_path, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    return (await ada.agents("status")).stdout;
  };
  expect(await boxAt(159_999)).not.toContain("context");
  expect(await boxAt(160_000)).toMatch(/│ context +80% \(160k of 200k\)/);
  const compacted = { type: "system", subtype: "compact_boundary", compactMetadata: { postTokens: 900 } };
  expect(await boxAt(190_000, compacted)).not.toContain("context");
});

test("parent shows when two sessions each call a subagent theirs, or the links form a cycle", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  const boxOf = async (id) => (await checkout.agents("status", "--session", id)).stdout;
  await ada.subagent("child");
  expect(labelsOf(await boxOf("child"))).not.toContain("parent");
  await bo.subagent("child");
  expect(await boxOf("child")).toContain(`conflict: ${ada.label} or ${bo.label}`);
  await ada.subagent(bo.id);
  await bo.subagent(ada.id);
  expect(await boxOf(ada.id)).toContain("conflict: a cycle");
});

test("a person sees the whole checkout, and leaves no trace", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  await ada.agents("set-task", "Fix the parser");
  await bo.write("src/b.ts");
  await bo.end();
  const before = await checkout.events();
  const { stdout } = await checkout.cd("src").agents("status");
  expect(stdout).toStartWith("┌─ agent-");
  expect(stdout).toMatch(new RegExp(`${ada.label} .*"Fix the parser".*${bo.label} +claude-code, ended.*src/b.ts`, "s"));
  expect(await checkout.events()).toEqual(before);
});

test("status and list count each author's lines: a session's, an ended one's and the person's", async () => {
  const checkout = await checkoutOn(machine);
  checkout.write({ "shared.txt": "a\nb\nc\nd\ne\n" });
  await checkout.commitAll();
  const [ada, bo] = await checkout.sessions(2);
  await ada.edit("shared.txt", "a\n", "A\nA2\n");
  await ada.write("new.txt", "1\n2\n3\n");
  await bo.edit("shared.txt", "e\n", "");
  await bo.end();
  checkout.write({ "notes.txt": "mine\n" });

  expect(await checkout.json("status")).toMatchObject({
    peers: [{ name: ada.name, changes: { files: 2, added: 5, removed: 1 } }],
    left_behind: [{ name: bo.name, changes: { files: 1, added: 0, removed: 1 } }],
    other_authors: [{ instance_id: "person", files: ["notes.txt"], changes: { files: 1, added: 1, removed: 0 } }],
    losses: [],
  });
  expect((await checkout.agents("list")).stdout).toMatch(
    new RegExp(
      `${ada.label} .* 2 files \\+5 -1\\n.*${bo.label} \\(ended\\) +1 file \\+0 -1.*person +1 file \\+1 -0`,
      "s",
    ),
  );
});

test("a refused session is stuck until it gets its write in, or the lines are committed", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = await checkout.sessions(2);
  const stuck = async () => (await checkout.json("list")).find(({ name }) => name === bo.name).stuck_on;
  await ada.write("new.txt", "one\n");
  await bo.edit("new.txt", "one", "two");
  await bo.write("other.txt");
  expect(await stuck()).toMatchObject([{ label: ada.label, reason: "refused", files: ["new.txt"] }]);
  await bo.edit("new.txt", "one\n", "one\ntwo\n");
  expect(await stuck()).toEqual([]);

  await bo.edit("new.txt", "one", "three");
  expect(await stuck()).toHaveLength(1);
  await checkout.commitAll();
  expect(await stuck()).toEqual([]);
});

test("the person sees a loss, their own included, before any hook has run and until it is restored", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = await checkout.sessions(1);
  checkout.write({ "notes.txt": "mine\n" });
  await ada.write("new.txt");
  await ada.shell(`bun -e 'require("fs").rmSync("no" + "tes.txt")'`);
  await checkout.must(["/bin/rm", "new.txt"]);

  expect((await checkout.json("status")).losses).toMatchObject([
    { path: "new.txt", authors: [ada.label] },
    { path: "notes.txt", authors: ["person"] },
  ]);
  expect((await checkout.agents("status")).stdout).toMatch(/│ lost +"new.txt", work of agent-/);
  await checkout.must(["agents", "restore", "--all"]);
  expect((await checkout.json("status")).losses).toEqual([]);
});
