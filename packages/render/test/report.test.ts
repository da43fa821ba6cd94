import { expect, test } from "bun:test";
import { type Report, renderReport } from "../src/index.ts";

function page(parts: Partial<Report>): string {
  const empty = {
    authors: [],
    branches: [],
    timeline: { from: 0, to: 0, lanes: [] },
    objections: [],
    contested: [],
    tools: [],
  };
  return renderReport(
    { project: "shop", madeAt: 0, events: 1, damaged: false, ...empty, ...parts },
    { script: "", style: "" },
  );
}

function cells(markup: string): string[] {
  return Array.from(markup.matchAll(/<td class="[^"]*">(.*?)<\/td>/gs), ([, text = ""]) => text.trim());
}

test("tool times are nearest-rank percentiles, the most costly tool first", () => {
  const durationsMs = Array.from({ length: 100 }, (_, n) => 100 - n);
  const tools = [
    { tool: "Edit", calls: 2, failed: 0, refused: 2, durationsMs: [] },
    { tool: "Read", calls: 1200, failed: 3, refused: 0, durationsMs },
  ];
  expect(cells(page({ tools }))).toEqual([
    ...["Read", "1,200", "3", "–", "50ms", "95ms", "100ms", "5.0s"],
    ...["Edit", "2", "–", "2", "–", "–", "–", "–"],
  ]);
});

test("a very long table is cut, and says so", () => {
  const contested = Array.from({ length: 1500 }, (_, n) => ({ path: `f${n}`, counts: { refused: n }, labels: [] }));
  const markup = page({ contested });
  expect(cells(markup)[0]).toBe("<code>f1499</code>");
  expect(markup.match(/<code>/g)).toHaveLength(1000);
  expect(markup).toContain("Show the first 1,000 of 1,500");
});

test("no text becomes markup", () => {
  const text = '"></script><blink>';
  const lane = {
    label: text,
    client: text,
    subagent: false,
    marks: [{ kind: "task" as const, start: 0, end: 1, text }],
  };
  const markup = page({
    project: text,
    authors: [
      {
        label: text,
        task: text,
        files: [text],
        commits: [{ id: text, subject: text }],
        committedBy: [{ label: text, files: 1 }],
      },
    ],
    timeline: { from: 0, to: 1, lanes: [lane] },
    objections: [{ at: 0, label: text, text }],
    contested: [{ path: text, counts: {}, labels: [text] }],
    tools: [{ tool: text, calls: 1, failed: 0, refused: 0, durationsMs: [] }],
  });
  expect(markup).not.toContain("<blink");
  expect(markup.match(/<\/script>/g)).toHaveLength(2);
});

test("damage to the ledger is told on the page", () => {
  expect(page({ damaged: true })).toContain("Part of the ledger is damaged");
});
