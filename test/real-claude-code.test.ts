import { beforeAll, describe, expect, test } from "bun:test";
import { renameSync, writeFileSync } from "node:fs";
import { checkoutOn } from "./support/checkout.ts";
import { runInBackground, startClaudeCode } from "./support/clients/claude-code.ts";
import { installClients } from "./support/clients/install.ts";
import { ClientMachine, cannotRunClients, DOWNLOAD_MS, workplace } from "./support/clients/setting.ts";

const machine = new ClientMachine().withAgents();

describe.skipIf(cannotRunClients())("the real Claude Code", () => {
  beforeAll(() => installClients("claudeCode"), DOWNLOAD_MS);

  test("in the background edits the checkout only with the setting that doctor names", async () => {
    const checkout = await checkoutOn(machine);
    const edit = [{ write: "src/new.ts", content: "new\n" }];
    expect((await runInBackground(workplace(checkout), "Add a file.", edit))[1]).toContain("Call EnterWorktree first");
    expect((await checkout.json("doctor")).notes).toEqual([expect.stringContaining('"bgIsolation": "none"')]);

    checkout.edit(".claude/settings.local.json", "{", '{ "worktree": { "bgIsolation": "none" },');
    await runInBackground(workplace(checkout), "Add a file.", edit);
    expect(await checkout.holders()).toEqual({ "src/new.ts": expect.not.stringContaining("person") });
    expect((await checkout.json("doctor")).notes).toEqual([]);
  });

  test("starts the hook at the end of a batch only after an edit or a denied call", async () => {
    const checkout = await checkoutOn(machine, { settings: { ritual: { mode: "off" } } });
    const spy = machine.folder();
    renameSync(machine.hook, spy.at("agent-hook"));
    const script = `#!/bin/sh\ntee -a "${spy.at("payloads")}" | "${spy.at("agent-hook")}" "$@"\n`;
    writeFileSync(machine.hook, script, { mode: 0o755 });
    await using ada = startClaudeCode(workplace(checkout));
    const sent = await ada.prompt("Go on.", [
      { tool: "Read", input: { file_path: checkout.at("README.md") } },
      { run: "git status" },
      { write: "src/new.ts", content: "new\n" },
      { run: "python3 needs-approval.py" },
      { run: "git log" },
      { say: "Done." },
    ]);
    const payloads = Bun.JSONL.parse(spy.read("payloads"));
    const batches = payloads.filter(({ hook_event_name }) => hook_event_name === "PostToolBatch");
    expect(batches.map(({ tool_calls }) => tool_calls[0].tool_input)).toMatchObject([
      { content: "new\n" },
      { command: "python3 needs-approval.py" },
    ]);
    expect(sent.join()).not.toMatch(/hook (error|fail)/i);
  });
});
