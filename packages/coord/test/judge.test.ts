import { expect, test } from "bun:test";
import { judge } from "../src/claims/judge.ts";
import { projection } from "../src/fold/projection.ts";
import { DEFAULT_SETTINGS } from "../src/index.ts";

const NOW = 10_000_000;
const HARMS = ["beside", "unforeseen", "rewrite", "wipe", "commit"];

const session = (id, fields = {}) => ({
  id,
  heartbeatAt: NOW,
  activity: "working",
  lifecycle: "active",
  calls: [],
  facts: {},
  ...fields,
});
const sessions = Object.fromEntries(
  [
    session("parent"),
    session("me", { parent: "parent" }),
    session("child", { parent: "me" }),
    session("sibling", { parent: "parent" }),
    session("working"),
    session("idle", { activity: "idle" }),
    session("stale", { heartbeatAt: 0 }),
    session("ended", { ended: { at: NOW } }),
    session("done", { lifecycle: "done", heartbeatAt: 0 }),
    session("released"),
  ].map((one) => [one.id, one]),
);

function rulings(share, { path = "a.ts", sweep = true } = {}) {
  const view = { ...projection.initial(), sessions };
  view.claims.add({ path }, { shares: [share], released: ["released"] });
  const situation = Object.freeze({ view, now: NOW, settings: DEFAULT_SETTINGS });
  const touch = { file: { worktree: "", path }, kind: "write", sweep };
  return HARMS.map((harm) => judge(situation, "me", [{ touch, harms: [{ share, harm }] }])[0]?.ruling ?? "pass").join(
    " ",
  );
}

test.each([
  ["me", "pass pass pass pass pass"],
  ["parent", "pass pass pass confirm pass"],
  ["child", "pass pass pass confirm pass"],
  ["working", "notice confirm refuse refuse refuse"],
  ["sibling", "notice confirm refuse refuse refuse"],
  ["idle", "notice confirm confirm refuse refuse"],
  ["stale", "notice confirm confirm refuse refuse"],
  ["ended", "notice notice notice confirm notice"],
  ["done", "notice notice notice confirm notice"],
  ["released", "notice notice notice confirm notice"],
  ["person", "pass pass pass confirm notice"],
  ["unknown", "pass pass pass confirm notice"],
])("to edit beside, edit unforeseen, rewrite, wipe and commit the lines of %s: %s", (id, expected) => {
  expect(rulings({ id })).toBe(expected);
});

test("one's own inherited lines are wiped only by confirming, or by naming the file", () => {
  expect(rulings({ id: "me", mark: "inherited" })).toBe("pass pass pass confirm pass");
  expect(rulings({ id: "me", mark: "inherited" }, { sweep: false })).toBe("pass pass pass pass pass");
});

test("lines in doubt are guarded as the person's", () => {
  for (const id of ["me", "parent", "working", "ended"])
    expect(rulings({ id, mark: "inferred" }, { sweep: false })).toBe(rulings({ id: "person" }));
});

test("in a shared file, only a wipe is stopped", () => {
  expect(rulings({ id: "working" }, { path: "package.json" })).toBe("notice notice notice refuse notice");
});
