import { expect, test } from "bun:test";
import { type Board, renderBoard, renderSessionLines, type WatchedSession } from "../src/index.ts";

function session(id: string, rest: Partial<WatchedSession> = {}): WatchedSession {
  const state = { activity: "working", lifecycle: "active", live: true, heartbeatAt: 0 } as const;
  return { id, label: `agent-${id}`, client: "codex", ...state, files: [], waitsFor: [], ...rest };
}

function board(sessions: WatchedSession[], incidents = 0): Board {
  const incident = (_: unknown, n: number) => ({ at: 0, label: "agent-ada", text: `incident ${n}` });
  return { project: "shop", now: 65_000, sessions, incidents: Array.from({ length: incidents }, incident) };
}

const ada = session("ada", {
  task: "Mend",
  intent: { tool: "Edit", paths: ["a"], startedAt: 0 },
  files: ["a", "b", "c"],
});

test("a wide screen has a line for each session, and a narrow one two", () => {
  expect(renderBoard(board([ada]), { columns: 120, rows: 9, colour: false })).toEqual([
    "shop · 1 session · q quits",
    "",
    "SESSION    CLIENT  STATE    TASK  DOING             FILES",
    'agent-ada  codex   working  Mend  Edit "a" (1m 5s)  "a", "b" +1 more',
  ]);
  expect(renderBoard(board([ada]), { columns: 80, rows: 9, colour: false }).slice(3)).toEqual([
    "agent-ada  codex   working  Mend",
    '  Edit "a" (1m 5s) · holds "a", "b" +1 more',
  ]);
});

test("those that need a person come first, even when they have gone quiet", () => {
  const sessions = [
    session("stale", { live: false }),
    session("idle", { activity: "idle" }),
    session("working"),
    session("waiting", { waitsFor: ["agent-idle"] }),
    session("blocked", { lifecycle: "blocked" }),
    session("asking", { activity: "needs_input", live: false }),
  ];
  expect([...renderSessionLines(sessions).keys()]).toEqual([
    "asking",
    "blocked",
    "waiting",
    "idle",
    "working",
    "stale",
  ]);
});

test("sessions that do not fit are counted, and the newest incidents keep their place", () => {
  const crowd = Array.from({ length: 30 }, (_, n) => session(`n${n}`));
  const lines = renderBoard(board(crowd, 10), { columns: 120, rows: 12, colour: false });
  expect(lines.slice(6, 9)).toEqual(["+27 more", "", "RECENT"]);
  expect(lines.slice(9).map((line) => line.at(-1))).toEqual(["7", "8", "9"]);
});

test("a frame fits any screen, whatever the agents wrote", () => {
  const text = "日本語\n\x1b[2J".repeat(30);
  const noisy = session(text, {
    client: text,
    task: text,
    files: [text],
    intent: { tool: text, paths: [], startedAt: 0 },
  });
  for (const columns of [1, 9, 40, 119, 120, 300]) {
    for (const rows of [1, 6, 40]) {
      const lines = renderBoard(board([noisy, ada], 5), { columns, rows, colour: false });
      expect(lines.length).toBeLessThanOrEqual(rows);
      expect(lines.filter((line) => Bun.stringWidth(line) > columns || /\p{Cc}/u.test(line))).toEqual([]);
    }
  }
});
