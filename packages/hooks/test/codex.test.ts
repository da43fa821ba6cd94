import { expect, test } from "bun:test";
import { adapterFor } from "../src/index.ts";

const codex = adapterFor({}, "codex");
// Codex started from Claude Code's shell inherits these.
const host = { env: { CLAUDE_PID: "4242", CLAUDE_PROJECT_DIR: "/project" }, cwd: "/repo" };
const common = { session_id: "s1", turn_id: "t1", cwd: "/repo/src", transcript_path: "/rollout-1.jsonl" };
const patch = "*** Begin Patch\n*** Delete File: a.ts\n*** End Patch\n";

const read = (event: string, fields: object = {}) => codex.read({ ...common, hook_event_name: event, ...fields }, host);
const use = (tool_name: string, command?: string) => ({ tool_name, tool_use_id: "c1", tool_input: { command } });

test("a patch is an edit whose files are left to the guard", () => {
  expect(read("PreToolUse", use("apply_patch", patch))).toEqual({
    event: "PreToolUse",
    signal: {
      kind: "tool_request",
      client: "codex",
      session: "s1",
      turn: "t1",
      cwd: "/repo/src",
      transcript: "/rollout-1.jsonl",
      carries: "news",
      call: { id: "c1", tool: "apply_patch", action: "edit", paths: [] },
    },
    bodies: { patch },
    places: ["/repo/src", "/repo"],
  });
});

test("a patch sent through the shell names the shell call as its wrapper", () => {
  const delivery = read("PreToolUse", { ...use("apply_patch", patch), parent_tool_use_id: "c0" });
  expect(delivery?.signal).toHaveProperty("call.wrapper", "c0");
});

test.each(["apply_patch", "Bash"])("%s on a remote target writes nothing here", (tool) => {
  const delivery = read("PreToolUse", { ...use(tool, patch), tool_target_is_remote: true });
  expect(delivery?.signal).toHaveProperty("call.action", "read");
  expect(delivery?.bodies).toEqual({});
});

test.each([
  ["Bash", "shell", "finished"],
  ["apply_patch", "edit", "succeeded"],
  ["collaborationspawn_agent", "delegate", "finished"],
  ["collaborationwait_agent", "delegate", "finished"],
  ["view_image", "read", "finished"],
  ["mcp__tracker__search", "other", "finished"],
])("the result of %s is %s and %s", (tool, action, outcome) => {
  expect(read("PostToolUse", use(tool, "text"))?.signal).toMatchObject({ call: { action }, outcome });
});

test("a command's result gives what it printed", () => {
  expect(read("PostToolUse", { ...use("Bash", "make"), tool_response: "oops\n" })?.bodies.output).toBe("oops\n");
});

test("a subagent's turn and rollout are not taken for its parent's", () => {
  expect(read("SubagentStart", { agent_id: "a1", agent_type: "default" })?.signal).toEqual({
    kind: "subagent_start",
    client: "codex",
    session: "s1",
    child: "a1",
    cwd: "/repo/src",
    carries: "news",
  });
});

test("context use is the last request's, not the session's total", () => {
  const line = (info: unknown) => JSON.stringify({ type: "event_msg", payload: { type: "token_count", info } });
  const info = {
    total_token_usage: { input_tokens: 9321, total_tokens: 9321 },
    last_token_usage: { input_tokens: 4900, output_tokens: 100, total_tokens: 5000 },
    model_context_window: 258_400,
  };
  expect(codex.contextUse(line(info))).toEqual({ tokens: 5000, window: 258_400 });
  expect(codex.contextUse(line(null))).toBeUndefined();
  expect(codex.contextUse(line(info).slice(0, -9))).toBeUndefined();
});
