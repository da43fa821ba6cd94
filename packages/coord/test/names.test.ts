import { expect, test } from "bun:test";
import { chooseName } from "../src/names.ts";

function named(count, seed, others = []) {
  const sessions = [...others];
  for (let n = 0; n < count; n += 1) sessions.push({ name: chooseName(`codex:${seed}-${n}`, sessions) });
  return sessions.slice(others.length).map(({ name }) => name);
}

test("sessions that work together neither begin nor end alike, however many have ended", () => {
  for (let seed = 0; seed < 50; seed += 1) {
    const ended = named(seed % 21, `ended${seed}`).map((name) => ({ name, ended: { at: 0 } }));
    const names = named(8, seed, ended);
    expect(new Set(names.map((name) => name[0])).size).toBe(8);
    expect(new Set(names.map((name) => name.slice(-2))).size).toBe(8);
  }
});

test("no name is given twice when the list runs out", () => {
  expect(new Set(named(150, 0)).size).toBe(150);
});
