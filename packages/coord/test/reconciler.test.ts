import { expect, test } from "bun:test";
import { DEFAULT_SETTINGS, endDeadSessions, joinAs, projection, sessionsNotEnded, Transaction } from "../src/index.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const HERE = { host: "h", boot: "b", path: "p", inode: 1 };

function history() {
  const state = projection.initial();
  let events = 0;
  const emit = (event) => {
    const stored = { id: `${++events}`, ...event };
    projection.apply(state, stored);
    return stored;
  };
  return { view: state, at: (now) => new Transaction({ state, emit }, { origin: () => HERE }, DEFAULT_SETTINGS, now) };
}

test("a session is ended after a day of silence, and not before", () => {
  const { view, at } = history();
  joinAs(at(0), "codex", "codex:quiet");
  expect(endDeadSessions(at(DAY_MS), 10)).toBe(0);
  expect(endDeadSessions(at(DAY_MS + 1), 10)).toBe(1);
  expect(view.sessions["codex:quiet"].ended).toEqual({ at: DAY_MS + 1, reason: "silence" });
});

test("one pass ends no more than it is asked to, and the view does not grow with past sessions", () => {
  const { view, at } = history();
  for (let number = 0; number < 300; number++) joinAs(at(0), "codex", `codex:${number}`);
  expect(endDeadSessions(at(2 * DAY_MS), 100)).toBe(100);
  expect(sessionsNotEnded(view)).toHaveLength(200);
  endDeadSessions(at(2 * DAY_MS), 200);
  expect(Object.keys(view.sessions)).toHaveLength(24);
});

test.each([
  ["here", {}, 1],
  ["on another host", { host: "other" }, 0],
])("a session whose pid is not running %s", (_, origin, ended) => {
  const { view, at } = history();
  joinAs(at(0), "codex", "codex:far").facts = { process: { pid: 1, scope: "" }, origin: { ...HERE, ...origin } };
  const tx = at(0);
  tx.access.mayBeRunning = () => false;
  expect([endDeadSessions(tx, 10), sessionsNotEnded(view).length]).toEqual([ended, 1 - ended]);
});

test("a session from before a restart has ended, whatever has its pid now", () => {
  const { at } = history();
  joinAs(at(0), "codex", "codex:old").facts = { process: { pid: 1, scope: "" }, origin: { ...HERE, boot: "last" } };
  expect(endDeadSessions(at(0), 10)).toBe(1);
});
