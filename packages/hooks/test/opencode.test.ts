import { expect, test } from "bun:test";
import { adapterFor } from "../src/index.ts";

const opencode = adapterFor({}, "opencode");
const common = { sessionID: "s1", directory: "/repo", pid: 4242 };
const patch = "*** Begin Patch\n*** Delete File: a.ts\n*** End Patch\n";

const read = (event, fields = {}) =>
  opencode.read({ ...common, hook_event_name: event, ...fields }, { env: {}, cwd: "/repo" });
const request = (tool, args) => read("tool.execute.before", { tool, callID: "c1", args });

test.each([
  ["write", { filePath: "a.ts", content: "a" }, { action: "edit", paths: ["a.ts"] }, { edit: { content: "a" } }],
  [
    "edit",
    { filePath: "a.ts", oldString: "1", newString: "", replaceAll: true },
    { action: "edit", paths: ["a.ts"] },
    { edit: { replacements: [{ from: "1", to: "", everywhere: true }] } },
  ],
  ["apply_patch", { patchText: patch }, { action: "edit", paths: [] }, { patch }],
  ["read", { filePath: "a.ts" }, { action: "read", reads: ["a.ts"] }, {}],
  ["bash", { command: "ls" }, { action: "shell" }, { command: "ls" }],
  ["files_write", { filePath: "a.ts" }, { action: "other", paths: [] }, {}],
])("%s with %j", (tool, args, call, bodies) => {
  const delivery = request(tool, args);
  expect(delivery.signal).toMatchObject({ kind: "tool_request", pid: 4242, call: { id: "c1", ...call } });
  expect(delivery.bodies).toEqual(bodies);
});

test("a command runs in its workdir, and has failed unless it exits with 0", () => {
  const use = { tool: "bash", callID: "c1", args: { command: "make", workdir: "src" }, output: "oops" };
  expect(read("tool.execute.after", { ...use, exit: 3 })).toMatchObject({
    signal: { cwd: "/repo/src", outcome: "failed" },
    bodies: { output: "oops" },
  });
  expect(read("tool.execute.after", { ...use, exit: 0 }).signal.outcome).toBe("succeeded");
});

test.each([
  [{}, { kind: "stop", outcome: "completed" }],
  [{ error: "MessageAbortedError" }, { kind: "stop", outcome: "interrupted" }],
  [{ error: "APIError" }, { kind: "stop", outcome: "failed" }],
  [{ parentID: "s0" }, { kind: "subagent_stop", session: "s0", child: "s1" }],
])("going idle with %j is %j", (fields, signal) => {
  expect(read("session.idle", fields).signal).toMatchObject(signal);
});

test("the command stays text in the plugin", () => {
  const command = `echo "$&" '\${x}' \\`;
  expect(opencode.wiring.plugin(command)).toContain(`const COMMAND = ${JSON.stringify(command)};`);
});
