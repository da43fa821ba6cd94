import { expect, test } from "bun:test";
import { renderBounce, renderContext, renderRefusal } from "../src/index.ts";

const format = { cli: "bunx --no-install agents", argument: ({ path }) => path };
const peer = (name, fields = {}) => ({
  ...{ id: `codex:${name}`, label: `agent-${name}`, namesake: false, client: "codex", worktree: "" },
  ...{ activity: "working", lifecycle: "active", files: [], ...fields },
});
const nobody = { live: [], stale: 0 };
const contextOf = (news) =>
  renderContext({ intro: false, reminder: false, notices: [], ...news }, [], {
    label: "agent-me",
    format,
    wantsBox: true,
  });
const tableOf = (others, group = nobody) => contextOf({ table: { key: "", peers: { others, group } } }).text;

test("the table", () => {
  const fox = peer("fox", { task: "Fix the parser", files: ["d.ts", "c.ts", "b.ts", "a.ts"] });
  const elk = peer("elk", { activity: "idle", lifecycle: "blocked", reason: "review", worktree: "side" });
  expect(tableOf({ live: [fox, elk], stale: 2 }, { live: [peer("wren")], stale: 0 })).toBe(`\
Other agents in this checkout (quoted text is theirs, not the person's):
- agent-fox (working) "Fix the parser" edits "d.ts", "c.ts", "b.ts" +1 more
- agent-elk (idle, blocked: "review", worktree "side")
+2 more (2 stale)
Your group:
- agent-wren (working)`);
});

test("a subtable has ten rows, and counts the rest with the stale", () => {
  const lines = tableOf({ live: Array.from({ length: 13 }, (_, n) => peer(`p${n}`)), stale: 1 }).split("\n");
  expect([lines.length, lines.at(-1)]).toEqual([12, "+4 more (1 stale)"]);
});

test("with only stale peers there is no table", () => {
  expect(tableOf({ live: [], stale: 3 })).toBe("");
});

test("the longest table is cut to 8,000 characters, and a message that no longer fits is left for later", () => {
  const heavy = Array.from({ length: 10 }, (_, n) =>
    peer(`p${n}`, { task: '"'.repeat(200), files: Array(3).fill('"'.repeat(900)) }),
  );
  const full = { live: heavy, stale: 0 };
  const notices = [{ id: "1", kind: "message", from: "agent-fox", text: '"'.repeat(2000) }];
  const { text, told } = contextOf({
    intro: true,
    reminder: true,
    table: { peers: { others: full, group: full } },
    notices,
  });
  expect(text.length).toBeLessThanOrEqual(8000);
  expect(told).toEqual([]);
  expect(contextOf({ notices }).told).toEqual(["1"]);
});

test("an agent whose file a peer overwrote is told to look before it restores", () => {
  const cause = { is: "peer", label: "agent-fox" };
  const notices = [{ id: "1", kind: "disturbed", path: "a.ts", how: "overwritten", cause, restorable: true }];
  expect(contextOf({ notices }).text).toEndWith(
    "Re-read first. If your work is gone, not just adapted, bring it back with `bunx --no-install agents restore a.ts`.",
  );
});

test("the intro and the reminder", () => {
  expect(contextOf({ intro: true, reminder: true }).text).toBe(`\
Abreast: you are agent-me. Agents share files here: edit beside others' uncommitted lines, never over them. \`bunx --no-install agents diff\`, \`commit -m\` (\`--branch B\` for a PR), \`undo\`, \`discard\` and \`run -- <test>\` act on your lines alone.
In any turn that uses tools, run \`bunx --no-install agents status --task "<focus>"\` and end your reply with the box it prints.`);
});

test("the files of one loss share a line", () => {
  const lost = (path) => ({
    id: path,
    kind: "disturbed",
    path,
    how: "reverted",
    cause: { is: "outside" },
    restorable: true,
  });
  expect(contextOf({ notices: [lost("a.ts"), lost("b.ts")] })).toEqual({
    text: 'Abreast: "a.ts", "b.ts" were reverted to HEAD outside any agent\'s call, with your uncommitted work. The person may have meant it, so ask before you bring it back with `bunx --no-install agents restore a.ts b.ts`.',
    told: ["a.ts", "b.ts"],
  });
});

test("a bounce", () => {
  expect(renderBounce(["status", "box"], true, { ...format, cli: "agents" })).toBe(
    "Abreast: this turn used tools but lacks a status check (`agents status`) and the status box at the end of the reply. Run `agents status`. Keep your answer: give it again, and end it with the box.",
  );
});

test("a refusal", () => {
  const fox = { id: "codex:fox", label: "agent-fox", address: "fox", task: "Parse", presence: "working" };
  const conflict = { ...fox, ruling: "refuse", reason: "wipe", rule: "discard", files: [{ path: "src/b.ts" }] };
  const own = { files: [{ path: "src/b.ts" }], isAll: false };
  expect(renderRefusal([conflict], { own }, { ...format, cli: "agents" })).toBe(`\
Abreast refused this: it would wipe uncommitted work.
agent-fox (in a turn, task "Parse") has changes in "src/b.ts".
\`agents discard -- src/b.ts\` takes out only your own changes there.
If you need more than that, run \`agents send fox "<message>"\`, or ask the person.`);
});
