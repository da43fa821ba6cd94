import { expect, test } from "bun:test";
import type { Event } from "@abreast/coord";
import { describeEvent, elapsed, renderLogLine } from "../src/index.ts";

const label = (id: string): string => `agent-${id}`;

function event(body: object): Event {
  return { id: "1", time: "2020-01-01T00:00:00.000Z", instance_id: "ada", caused_by: [], ...body } as unknown as Event;
}

test.each([
  [
    { type: "claim.taken", path: "a", worktree: "w", from: "bo", basis: "edit" },
    '"a" in worktree "w" from agent-bo (edit)',
  ],
  [{ type: "claim.released", path: "a", holder: "ada", reason: "clean" }, '"a" (clean)'],
  [
    { type: "guard.objected", verdict: "warned", rule: "stash", holders: ["bo"], paths: [] },
    "warned: a stash of agent-bo",
  ],
  [
    { type: "work.disturbed", path: "a", how: "removed", by: "bo", restorable: true },
    '"a" was removed by agent-bo (restorable)',
  ],
  [
    { type: "guard.objected", verdict: "refused", rule: "write", holders: ["bo"], paths: ["a"], confirm: "k" },
    'stopped once: write "a", concerning agent-bo',
  ],
  [
    {
      type: "guard.confirmed",
      stakes: [
        { holder: "bo", reason: "rewrite", paths: ["a"] },
        { holder: "cy", reason: "rewrite", paths: ["a", "b"] },
      ],
    },
    'went ahead: rewrite "a", "b", concerning agent-bo, agent-cy',
  ],
  [{ type: "wait.ended", outcome: "timed_out" }, "timed out"],
  [{ type: "news.shown", table: "k", reminder: true }, "peer table, reminder"],
  [{ type: "comet.seen" }, ""],
])("%j is described", (body, text) => {
  expect(describeEvent(event(body), label)).toBe(text);
});

test("no text in an event can break its line or steer the terminal", () => {
  const text = "a\n\x1b[2J\u202eb";
  const bodies = [
    { type: "tool.requested", instance_id: text, tool: text, paths: [text] },
    { type: "message.sent", to: text, text },
    { type: text, [text]: text },
  ];
  for (const body of bodies) expect(renderLogLine(event(body), label)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
});

test("a call's time is as fine as its length calls for", () => {
  expect([0, 999, 1250, 59_000, 3_660_000].map(elapsed)).toEqual(["0ms", "999ms", "1.3s", "59s", "1h 1m"]);
});
