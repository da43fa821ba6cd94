import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, type Client, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { parseReply } from "./support/replies.ts";

const machine = new Machine().withAgents();
const PAYLOADS = join(import.meta.dir, "fixtures/payloads");

/** Sessions count subagents and resumptions. A call is counted by its outcome, or as `open` if nothing closes it. */
type Scenario = [
  name: `${Client}/${string}`,
  sessions: [started: number, ended: number],
  turns: [started: number, completed: number],
  calls: Record<string, number>,
  compactions?: number,
];

const SCENARIOS: Scenario[] = [
  ["claude-code/api-error", [1, 1], [4, 4], { succeeded: 1 }],
  ["claude-code/bash-edit-diff", [1, 1], [1, 1], { succeeded: 3, failed: 1 }],
  ["claude-code/bash-edits-and-cd", [1, 1], [1, 1], { succeeded: 4 }],
  ["claude-code/clear", [2, 2], [2, 2], { succeeded: 2 }],
  ["claude-code/compact", [1, 1], [2, 2], { succeeded: 2 }, 1],
  ["claude-code/hook-denied", [1, 1], [1, 1], { abandoned: 1 }],
  // The interrupt is reported after the next prompt, which has closed the call by then.
  ["claude-code/interrupt-mid-tool", [1, 1], [2, 2], { abandoned: 1 }],
  ["claude-code/parallel-tools", [1, 1], [1, 1], { succeeded: 5 }],
  ["claude-code/permission-denied", [1, 1], [1, 1], { abandoned: 2 }],
  ["claude-code/resume", [4, 4], [4, 4], { succeeded: 3 }],
  ["claude-code/sigint-mid-tool", [1, 1], [1, 1], { abandoned: 1 }],
  ["claude-code/sigkill-mid-tool", [1, 0], [1, 0], { open: 1 }],
  ["claude-code/sigterm-mid-tool", [1, 1], [1, 1], { abandoned: 1 }],
  ["claude-code/startup-prompt", [1, 1], [2, 2], {}],
  ["claude-code/stop-blocked", [1, 1], [1, 1], { succeeded: 1 }],
  ["claude-code/subagent-background", [2, 2], [2, 2], { succeeded: 3 }],
  ["claude-code/subagent-foreground", [2, 2], [1, 1], { succeeded: 3 }],
  ["claude-code/subagent-interrupted", [2, 2], [2, 2], { succeeded: 1, interrupted: 1, abandoned: 1 }],
  ["claude-code/subagents-parallel", [3, 3], [1, 1], { succeeded: 6 }],
  ["claude-code/tool-failure", [1, 1], [1, 1], { failed: 2 }],
  // Three more calls are rejected by the client before any hook is asked about them.
  ["claude-code/tool-invalid-input", [1, 1], [1, 1], { succeeded: 2 }],
  ["claude-code/tools-success", [1, 1], [1, 1], { succeeded: 7 }],
  // A replay writes no file, so the first session has no work for the second one's edit to be refused over.
  ["claude-code/two-sessions", [2, 2], [2, 2], { succeeded: 5 }],
  ["claude-code/worktree-enter", [1, 1], [1, 1], { succeeded: 5 }],
  ["claude-code/worktree-flag", [1, 1], [1, 1], { succeeded: 1 }],

  ["codex/basic-turn", [1, 1], [1, 1], { finished: 1, succeeded: 1 }],
  ["codex/compaction", [1, 1], [1, 1], { finished: 2 }, 1],
  ["codex/context-injection", [1, 1], [1, 1], { finished: 1 }],
  ["codex/denied", [1, 1], [1, 1], { abandoned: 2, finished: 1 }],
  ["codex/failures", [1, 1], [1, 1], { finished: 1, abandoned: 1 }],
  // A patch sent through the shell is two calls, and the inner one's result closes both.
  ["codex/patch-forms", [1, 1], [1, 1], { succeeded: 3, finished: 1 }],
  ["codex/permission-request", [1, 1], [1, 1], { abandoned: 1 }],
  ["codex/resume", [2, 2], [2, 2], {}],
  ["codex/shell-env", [1, 1], [1, 1], { finished: 2 }],
  ["codex/stop-retry", [1, 1], [1, 1], { finished: 1 }],
  ["codex/subagent", [2, 2], [1, 1], { finished: 3, succeeded: 1 }],

  ["cursor/cli-interactive", [1, 1], [1, 1], { succeeded: 2 }],
  ["cursor/cloud-aliases-only", [1, 0], [1, 1], { finished: 1 }],
  ["cursor/compaction", [1, 0], [1, 1], { succeeded: 2 }, 1],
  ["cursor/denied-write-and-delete", [1, 0], [1, 1], { succeeded: 2, refused: 1 }],
  ["cursor/ide-basic-turn", [1, 1], [1, 1], { succeeded: 3 }],
  ["cursor/mcp", [1, 0], [1, 1], { succeeded: 1 }],
  ["cursor/multi-root", [1, 0], [1, 1], { succeeded: 3 }],
  ["cursor/shell-aliases-with-ids", [1, 0], [1, 1], { succeeded: 2, failed: 1 }],
  ["cursor/shell-aliases-without-ids", [1, 0], [1, 1], { succeeded: 2, failed: 1 }],
  // The follow-up is another hook's, and nothing tells it from a person's prompt.
  ["cursor/stop-followup", [1, 0], [2, 2], { succeeded: 1 }],
  ["cursor/subagent", [2, 1], [1, 1], { succeeded: 3, finished: 1 }],
  ["cursor/windows-bom", [1, 0], [1, 1], { succeeded: 3 }],

  // In these two clients another hook's blocked stop comes back as a prompt, which nothing tells from a person's.
  ["copilot/basic-turn", [1, 1], [2, 2], { succeeded: 3, failed: 2, abandoned: 1 }],
  ["copilot/patch", [1, 1], [1, 1], { succeeded: 1 }],
  ["copilot/subagent", [2, 2], [2, 2], { succeeded: 2 }],
  ["gemini/basic-turn", [1, 1], [1, 1], { succeeded: 4 }],
  ["gemini/denied", [1, 1], [1, 1], { abandoned: 2, succeeded: 1 }],
  ["gemini/failures", [1, 1], [1, 1], { failed: 2 }],
  ["gemini/stop-retry", [1, 1], [2, 2], { succeeded: 1 }],

  ["opencode/basic-turn", [1, 1], [1, 1], { succeeded: 3, failed: 3 }],
  ["opencode/patch", [1, 1], [1, 1], { succeeded: 1 }],
  ["opencode/permission-refused", [1, 1], [1, 1], { failed: 1 }],
  ["opencode/shell-cwd-parallel", [1, 1], [1, 1], { succeeded: 5 }],
  ["opencode/subagent", [2, 2], [2, 2], { succeeded: 2 }],
];

test("every scenario has its counts", () => {
  const files = [...new Bun.Glob("*/*.jsonl").scanSync(PAYLOADS)];
  expect(files.sort()).toEqual(SCENARIOS.map(([name]) => `${name}.jsonl`).sort());
});

for (const [name, sessions, turns, calls, compactions = 0] of SCENARIOS) {
  test(`${name} replays`, async () => {
    const client = name.split("/")[0];
    // The recorded agents never heard of the ritual, and would not have gone on as they did after a bounce.
    const checkout = await checkoutOn(machine, { clients: [client], settings: { ritual: { mode: "remind" } } });
    if (name.includes("worktree")) await checkout.git("worktree", "add", "--quiet", ".claude/worktrees/wt");

    const recording = readFileSync(join(PAYLOADS, `${name}.jsonl`), "utf8");
    await replay(checkout, client, recording.replaceAll('"/repo', `"${checkout.path}`).trimEnd().split("\n"));

    const events = await checkout.events();
    const ofType = (type: string) => events.filter((event) => event.type === type);
    const outcomes = ofType("tool.requested").map(
      ({ id }) => ofType("tool.completed").find(({ caused_by }) => caused_by.includes(id))?.outcome ?? "open",
    );
    expect({
      sessions: [ofType("session.started").length, ofType("session.ended").length],
      turns: [ofType("turn.started").length, ofType("turn.completed").length],
      calls: tally(outcomes),
      results: ofType("tool.completed").length,
      compactions: new Set(ofType("context.compacted").map(({ generation }) => generation)).size,
    }).toEqual({ sessions, turns, calls, results: outcomes.length - (calls.open ?? 0), compactions });
    expect(await checkout.json("ledger", "verify")).toMatchObject({ diagnostics: [], intake_signals: 0 });
  });
}

/** Nothing may be refused or bounced, and no hook may fail. */
async function replay(checkout: Checkout, client: Client, payloads: string[]): Promise<void> {
  if (client === "opencode") {
    expect((await checkout.callPlugin(payloads)).flatMap(({ thrown, toasts }) => thrown ?? toasts)).toEqual([]);
    return;
  }
  for (const payload of payloads) {
    const event = JSON.parse(payload.trimStart()).hook_event_name;
    const { refusal, bounce } = parseReply(client, event, await checkout.hook(payload, { client }));
    expect(refusal ?? bounce).toBeUndefined();
  }
}

function tally(values: string[]): Record<string, number> {
  return Object.fromEntries(values.map((value) => [value, values.filter((other) => other === value).length]));
}
