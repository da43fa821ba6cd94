import { expect, test } from "bun:test";
import { renderBox, renderList, renderOverview } from "../src/index.ts";

const time = new Date(2026, 0, 5, 9, 30).toISOString();

const session = (name, fields = {}) => ({
  instance_id: `claude-code:${name}-id`,
  name,
  label: `agent-${name}`,
  client: "claude-code",
  live: true,
  activity: "working",
  lifecycle: "active",
  ...{ tool: null, reason: null, task: null, files: [], worktree: null, parent: null, ended_at: null },
  ...{ changes: { files: 0, added: 0, removed: 0 }, stuck_on: [] },
  started_at: new Date(2026, 0, 5, 8, 0).toISOString(),
  heartbeat_at: time,
  ...fields,
});
const resources = { level: "normal", concerns: [], memory_available_percent: 61.5, disk_free_bytes: 80 * 1024 ** 3 };
const strained = { level: "elevated", concerns: ["cpu_stall_percent"], cpu_stall_percent: 44.2 };
const status = {
  ...session("fox", { task: "Fix the parser", files: ["src/parse.ts"], changes: { files: 1, added: 9, removed: 2 } }),
  peers: [session("elk"), session("wren", { live: false })],
  ...{ time, turn_ms: 75_000, parent_conflict: null, edits: 3, resources, missing_wiring: [] },
  branches: [],
  context: { tokens: 50_000, window: 200_000, percent: 25 },
};
const plain = { full: false, colour: false };

test("the default box", () => {
  expect(renderBox(status, plain)).toBe(`\
┌─ agent-fox ──────────────────────────────┐
│ task       Fix the parser                │
│ lifecycle  active                        │
│ files      src/parse.ts                  │
│ peers      agent-elk, agent-wren (stale) │
│ time       09:30, turn 1m 15s            │
└──────────────────────────────────────────┘`);
});

test("the full box", () => {
  expect(renderBox({ ...status, lifecycle: "blocked", reason: "review" }, { ...plain, full: true })).toBe(`\
┌─ agent-fox ────────────────────────────────────────────┐
│ task       Fix the parser                              │
│ lifecycle  blocked: review                             │
│ activity   working                                     │
│ files      src/parse.ts                                │
│ changes    3 edits, 1 file +9 -2 uncommitted           │
│ peers      agent-elk, agent-wren (stale)               │
│ parent     none                                        │
│ context    25% (50k of 200k)                           │
│ resources  normal: memory 61% free, disk 80.0 GiB free │
│ session    1h 30m old, claude-code                     │
│ time       09:30, turn 1m 15s                          │
└────────────────────────────────────────────────────────┘`);
});

test("strained resources earn their row", () => {
  expect(renderBox({ ...status, resources: strained }, plain)).toContain("│ resources  elevated: CPU stall 44%");
});

test("wide characters, long paths and a crowd stay aligned, within 80 columns, with the rest counted", () => {
  const peers = Array.from({ length: 30 }, (_, n) => session(`peer${n}`, { live: n < 25 }));
  const files = [`${"深い/".repeat(40)}ファイル.ts`, "b.ts", "c.ts"];
  const box = renderBox({ ...status, task: "修正 👩‍👩‍👧 é".repeat(20), files, peers }, plain);
  const widths = [...new Set(box.split("\n").map((line) => Bun.stringWidth(line)))];
  expect(widths).toHaveLength(1);
  expect(widths[0]).toBeLessThanOrEqual(76);
  expect(box).toContain("ファイル.ts +2 more");
  expect(box).toContain("agent-peer0, agent-peer1 +23 live, 5 stale");
});

const everyRow = {
  resources: strained,
  missing_wiring: ["Codex"],
  context: { tokens: 190_000, window: 200_000, percent: 95 },
  parent_conflict: { kind: "cycle", parents: ["agent-elk"] },
};

test.each([
  ["long values", {}, "xxx…"],
  ["a warning", { resources: strained }, "elevated: CPU stall 44%"],
  ["every warning", everyRow, "95% (190k of 200k)"],
  ["characters of several bytes", { task: "修正".repeat(100), files: ["я".repeat(200)] }, "修正修正"],
])("the default box is under 800 bytes with %s", (_, fields, kept) => {
  const peers = Array.from({ length: 5 }, (_, n) => session(`marten${n}`));
  const box = renderBox({ ...status, task: "x".repeat(200), files: ["y".repeat(200), "z"], peers, ...fields }, plain);
  expect(Buffer.byteLength(box)).toBeLessThan(800);
  expect(box).toContain(kept);
  expect(new Set(box.split("\n").map((line) => Bun.stringWidth(line))).size).toBe(1);
});

const changes = { files: 1, added: 4, removed: 1 };
const overview = {
  peers: [
    session("fox", { task: "Parse", files: ["a.ts"], changes }),
    session("elk", { activity: "needs_input", stuck_on: [{ label: "agent-fox", reason: "refused", files: ["a.ts"] }] }),
  ],
  left_behind: [session("wren", { ended_at: time, files: ["b.png"], changes: { files: 1, added: 0, removed: 0 } })],
  other_authors: [{ instance_id: "person", label: "person", files: ["c.ts"], changes }],
  conflicts: [],
  branches: [],
  losses: [{ path: "d.ts", worktree: null, authors: ["agent-fox", "person"], time }],
  time,
};

test("a person's overview puts those that need input first", () => {
  expect(renderOverview({ ...overview, resources, missing_wiring: ["Codex"] }, plain)).toBe(`\
┌─ agent-overview ─────────────────────────────────┐
│ peers       2 live                               │
│ agent-elk   claude-code, needs input             │
│   stuck     refused because of agent-fox: "a.ts" │
│ agent-fox   claude-code, working, 1 file +4 -1   │
│   task      "Parse"                              │
│   files     a.ts                                 │
│ agent-wren  claude-code, ended, 1 file           │
│   files     b.png                                │
│ person      1 file +4 -1                         │
│   files     c.ts                                 │
│ lost        "d.ts", work of agent-fox and person │
│             see agents restore                   │
│ wiring      missing for Codex: run agents init   │
│ time        09:30                                │
└──────────────────────────────────────────────────┘`);
});

test("the list", () => {
  expect(renderList(overview.peers, { ...overview, time: new Date(Date.parse(time) + 5000).toISOString() })).toBe(`\
SESSION    CLIENT       STATE        SEEN    CHANGES       TASK
agent-fox  claude-code  working      5s ago  1 file +4 -1  "Parse"
  edits "a.ts"
agent-elk  claude-code  needs input  5s ago
  refused because of agent-fox: "a.ts"

OTHER WORK
agent-wren (ended)  1 file        "b.png"
person              1 file +4 -1  "c.ts"
Lost: "d.ts", work of agent-fox and person
      see agents restore`);
});
