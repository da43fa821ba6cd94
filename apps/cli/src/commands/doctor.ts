import type { Problem } from "@abreast/install";
import { type ClientReport, type Examination, examine, locateSite } from "@abreast/install";
import { defineCommand } from "citty";
import { print, printJson } from "../output.ts";

const LABEL_WIDTH = 13;

export default defineCommand({
  meta: { name: "doctor", description: "Try the wired hooks, and check the ledger and the settings" },
  args: { json: { type: "boolean", description: "Print JSON" } },
  run({ args }) {
    const examination = examine(locateSite());
    const count = findingsOf(examination).length;
    if (args.json) printJson(asJson(examination));
    else print(asText(examination, count));
    if (count > 0) process.exitCode = 1;
  },
});

function findingsOf({ checks, clients }: Examination): ({ check: string } & Problem)[] {
  const named = [...checks, ...clients.map(({ adapter, problems }) => ({ name: adapter.name, problems }))];
  return named.flatMap(({ name, problems }) => problems.map((problem) => ({ check: name, ...problem })));
}

function asJson(examination: Examination): object {
  const { hook, clients, notes } = examination;
  const findings = findingsOf(examination);
  return {
    ok: findings.length === 0,
    hook: { path: hook.path, state: hook.is, version: "version" in hook ? hook.version : null },
    clients: clients.map(({ adapter, wired, working, heardAt, guards }) => ({
      name: adapter.name,
      file: adapter.wiring.file,
      wired,
      working,
      last_heard_from: heardAt === undefined ? null : new Date(heardAt).toISOString(),
      guards,
    })),
    findings,
    notes,
  };
}

function asText({ checks, clients, notes }: Examination, findings: number): string {
  const verdict = findings === 0 ? "All is well." : `${findings} ${findings === 1 ? "finding" : "findings"}.`;
  return [
    ...checks.flatMap(({ name, summary, problems }) =>
      problems.length > 0 ? rows("✗", name, problems.flatMap(problemLines)) : rows("✓", name, [summary]),
    ),
    ...clients.flatMap(clientRows),
    ...(notes.length > 0 ? ["", ...notes.map((note) => `Note: ${note}`)] : []),
    "",
    verdict,
  ].join("\n");
}

function clientRows({ adapter, expected, wired, working, heardAt, guards, problems }: ClientReport): string[] {
  if (!expected) return rows("-", adapter.title, ["not wired"]);
  const heard = heardAt === undefined ? "not heard from yet" : `last heard from ${new Date(heardAt).toISOString()}`;
  const state = `${wired ? "wired" : "not fully wired"}, ${working ? "working" : "not working"}, ${heard}`;
  const lines = [state, `guards ${guards}`, ...problems.flatMap(problemLines)];
  return rows(problems.length > 0 ? "✗" : "✓", adapter.title, lines);
}

function problemLines({ problem, remedy }: Problem): string[] {
  return [problem, `→ ${remedy}`];
}

function rows(mark: string, label: string, lines: string[]): string[] {
  return lines.map((line, index) => (index === 0 ? `${mark} ${label}` : "").padEnd(LABEL_WIDTH + 2) + line);
}
