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
  [{ timestamp: "now", tool_name: "Edit" }, "claude-code", "copilot"],
  [{ timestamp: "now", transcript_path: "/home/user/.copilot/s1/events.jsonl" }, "claude-code", "copilot"],
  [{ timestamp: "now", transcript_path: "/home/user/.claude/s1.jsonl" }, "claude-code", "claude-code"],
  [{ timestamp: "now" }, "gemini", "gemini"],
  [{ timestamp: "now", transcript_path: "/home/user/.gemini/s1.jsonl" }, undefined, "gemini"],
  [{ sessionID: "s1" }, undefined, "opencode"],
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
  ["copilot", { COPILOT_AGENT_SESSION_ID: "s1" }, ["s1"]],
  ["gemini", { GEMINI_CLI: "1" }, []],
  ["opencode", { ABREAST_OPENCODE_SESSION: "s1" }, ["s1"]],
])("%s finds in %j the callers %j", (client, env, callers) => {
  expect(adapterFor({}, client).callers(env)).toEqual(callers);
});

test("only Cursor makes a hook linger after its reply", () => {
  const lingering = adapters.filter(({ lingerMs }) => lingerMs > 0);
  expect(lingering).toMatchObject([{ name: "cursor", lingerMs: 100 }]);
});

describe("wiring", () => {
  const host = { env: {}, cwd: "/repo" };
  const entries = (client: string) => adapterFor({}, client).wiring.entries("run hook");
  const eventsOf = (wiring) =>
    wiring.plugin
      ? [...wiring.plugin("").matchAll(/(?:send|report)\("([a-z.]+)"/g)].map(([, event]) => event)
      : Object.keys(wiring.entries(""));

  describe.each(adapters.map((adapter) => [adapter.name, adapter] as const))("%s", (name, adapter) => {
    const probe = adapter.wiring.probe({ session: "s1", cwd: "/repo", path: "/repo/a.ts" });

    test("every wired event is one that the adapter reads", () => {
      // Of these two events, some adapters use only one kind.
      const kinds = {
        notification_type: name === "gemini" ? "ToolPermission" : "permission_prompt",
        trigger: "manual",
      };
      for (const event of eventsOf(adapter.wiring)) {
        expect(adapter.read({ ...probe, ...kinds, hook_event_name: event }, host)?.event).toBe(event);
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
    [
      "claude-code",
      "PreToolUse",
      { matcher: "*", hooks: [{ type: "command", command: expect.stringContaining("run hook"), timeout: 20 }] },
    ],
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
