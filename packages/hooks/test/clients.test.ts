import { describe, expect, test } from "bun:test";
import { adapterFor, adapters, type Environment } from "../src/index.ts";

test.each<[unknown, string | undefined, string]>([
  [{ cursor_version: "3.18.25" }, "claude-code", "cursor"],
  [{ turn_id: "t1" }, "claude-code", "claude-code"],
  [{ prompt_id: "p1" }, "codex", "codex"],
  [null, "cursor", "cursor"],
  [{ conversation_id: "s1" }, undefined, "cursor"],
  [{ turn_id: "t1" }, undefined, "codex"],
  [{ turn_id: "t1" }, "not-a-client", "codex"],
  [{ transcript_path: "/home/user/.codex/sessions/rollout-1.jsonl" }, undefined, "codex"],
  [{ prompt_id: "p1", turn_id: "t1" }, undefined, "claude-code"],
  ["text", undefined, "claude-code"],
])("%j wired as %p is from %s", (payload, wiredAs, client) => {
  expect(adapterFor(payload, wiredAs).name).toBe(client);
});

test.each<[string, Environment, string[]]>([
  ["claude-code", { CLAUDE_CODE_SESSION_ID: "s1", CODEX_SESSION_ID: "s2" }, ["s1"]],
  ["claude-code", { CLAUDE_CODE_SESSION_ID: "" }, []],
  ["cursor", { CURSOR_CONVERSATION_ID: "s1" }, ["s1"]],
  ["codex", { CODEX_SESSION_ID: "s1", CODEX_THREAD_ID: "s1" }, ["s1"]],
  ["codex", { CODEX_SESSION_ID: "s1", CODEX_THREAD_ID: "a1" }, ["a1", "s1"]],
])("%s finds in %j the callers %j", (client, env, callers) => {
  expect(adapterFor({}, client).callers(env)).toEqual(callers);
});

test("only Cursor makes a hook linger after its reply", () => {
  const lingering = Object.fromEntries(adapters.map(({ name, lingerMs }) => [name, lingerMs]));
  expect(lingering).toEqual({ "claude-code": 0, cursor: 100, codex: 0 });
});

describe("wiring", () => {
  const host = { env: {}, cwd: "/repo" };
  const entries = (client: string) => adapterFor({}, client).wiring.entries("run hook");

  describe.each(adapters.map((adapter) => [adapter.name, adapter] as const))("%s", (name, adapter) => {
    const probe = adapter.wiring.probe({ session: "s1", cwd: "/repo", path: "/repo/a.ts" });

    test("every wired event is one that the adapter reads", () => {
      for (const event of Object.keys(entries(name))) {
        expect(adapter.read({ ...probe, hook_event_name: event }, host)?.event).toBe(event);
      }
    });

    test("the probe is a session's request to edit the file", () => {
      const delivery = adapterFor(probe, undefined).read(probe, host);
      expect(delivery?.signal).toMatchObject({
        kind: "tool_request",
        client: name,
        session: "s1",
        cwd: "/repo",
        call: { action: "edit" },
      });
      expect(JSON.stringify(delivery)).toContain("/repo/a.ts");
    });

    test("the idle output is the empty reply", () => {
      expect(adapter.wiring.idleOutput).toBe(adapter.write({}, undefined));
    });
  });

  test.each<[string, string, object]>([
    ["claude-code", "PreToolUse", { matcher: "*", hooks: [{ type: "command", command: "run hook", timeout: 20 }] }],
    ["claude-code", "SessionEnd", { hooks: [{ type: "command", command: "run hook", timeout: 5 }] }],
    ["codex", "PreToolUse", { hooks: [{ type: "command", command: "run hook", timeout: 20 }] }],
    ["codex", "Interrupt", { hooks: [{ type: "command", command: "run hook", timeout: 3 }] }],
    ["cursor", "stop", { command: "run hook", timeout: 20 }],
  ])("%s's entry for %s", (client, event, entry) => {
    expect<unknown>(entries(client)[event]).toEqual(entry);
  });

  test("Claude Code approves each subcommand by name", () => {
    const { permissions } = adapterFor({}, "claude-code").wiring;
    expect(permissions?.rules(["agents", "bunx --no-install agents"], ["status", "send"])).toEqual([
      "Bash(agents status *)",
      "Bash(agents send *)",
      "Bash(bunx --no-install agents status *)",
      "Bash(bunx --no-install agents send *)",
    ]);
  });
});
