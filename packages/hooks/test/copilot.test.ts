import { expect, test } from "bun:test";
import { adapterFor } from "../src/index.ts";

const copilot = adapterFor({}, "copilot");
const host = { env: { COPILOT_CLI: "1", ABREAST_CLIENT_PID: "4242" }, cwd: "/repo" };
const common = { session_id: "s1", timestamp: "2026-12-26T09:13:16.632Z", cwd: "/repo/src" };
const patch = "*** Begin Patch\n*** Delete File: a.ts\n*** End Patch\n";

const read = (event, fields = {}) => copilot.read({ ...common, hook_event_name: event, ...fields }, host);
const request = (tool_name, tool_input) => read("PreToolUse", { tool_name, tool_input });
const result = (tool_name, tool_input, text_result_for_llm) =>
  read("PostToolUse", { tool_name, tool_input, tool_result: { result_type: "success", text_result_for_llm } });

test.each([
  ["Write", { path: "a.ts", file_text: "" }, { action: "edit", paths: ["a.ts"] }, { edit: { content: "" } }],
  [
    "Edit",
    { path: "a.ts", old_str: "1" },
    { action: "edit", paths: ["a.ts"] },
    { edit: { replacements: [{ from: "1", to: "", everywhere: false, takesLineEnd: true }] } },
  ],
  ["Edit", patch, { action: "edit", paths: [] }, { patch }],
  ["Edit", { command: "view", path: "a.ts" }, { action: "read", reads: ["a.ts"] }, {}],
  ["Edit", { command: "insert", path: "a.ts", new_str: "x" }, { action: "edit", paths: ["a.ts"] }, {}],
  ["Read", { path: "a.ts" }, { action: "read", reads: ["a.ts"] }, {}],
  ["Bash", { command: "ls" }, { action: "shell", background: undefined }, { command: "ls" }],
  ["Bash", '{"command":"ls","mode":"async"}', { action: "shell", background: true }, { command: "ls" }],
  ["Agent", { prompt: "Help" }, { action: "delegate" }, {}],
  ["github-search", { path: "a.ts" }, { action: "other", paths: [] }, {}],
])("%s with %j", (tool, input, call, bodies) => {
  const delivery = request(tool, input);
  expect(delivery.signal).toMatchObject({ kind: "tool_request", session: "s1", cwd: "/repo/src", pid: 4242, call });
  expect(delivery.bodies).toEqual(bodies);
});

test("a result has its request's id, and no other call's", () => {
  const inputs = [
    { path: "a.ts", old_str: "1" },
    { path: "a.ts", old_str: "2" },
    { path: "b.ts", old_str: "1" },
    patch,
  ];
  const ids = inputs.map((input) => request("Edit", input).signal.call.id);
  expect(inputs.map((input) => result("Edit", input, "Done").signal.call.id)).toEqual(ids);
  expect(new Set(ids).size).toBe(inputs.length);
});

test.each([
  ["ok\n<shellId: 0 completed with exit code 0>", "succeeded"],
  ["<shellId: 0 completed with exit code 0>\n<shellId: 1 completed with exit code 3>", "failed"],
  ["<command started in background with shellId: 2>", "finished"],
])("a command that ends in %j has %s", (output, outcome) => {
  expect(result("Bash", { command: "make" }, output)).toMatchObject({ signal: { outcome }, bodies: { output } });
});

test("a subagent acts under its own id, and its end is told from its parent's side", () => {
  const subagent = { agent_id: "a1", parent_agent_id: "s1" };
  expect(read("UserPromptSubmit", { ...subagent, session_id: "a1" }).signal).toMatchObject({
    session: "a1",
    parent: "s1",
  });
  expect(read("SubagentStop", subagent).signal).toMatchObject({ kind: "subagent_stop", session: "s1", child: "a1" });
});

test("only a notification of a question means that the user is needed", () => {
  expect(copilot.read({ hookName: "permissionRequest", sessionId: "s1" }, host)).toBeUndefined();
  expect(read("Notification", { notification_type: "shell_completed" })).toBeUndefined();
  expect(read("Notification", { notification_type: "permission_prompt" }).signal).toMatchObject({
    kind: "permission_request",
    carries: "nothing",
  });
});

test("an alert is a line of its own before the reply", () => {
  const lines = copilot.write({ refusal: "No.", alert: "Disk full" }, "PreToolUse").split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { type: "progress", message: "Disk full" },
    { permissionDecision: "deny", permissionDecisionReason: "No." },
  ]);
});

test("a payload with no session is named for what it lacks", () => {
  expect(() => read("Stop", { session_id: 7 })).toThrow('no usable "session_id"');
});
