import { expect, test } from "bun:test";
import { adapterFor } from "../src/index.ts";

const gemini = adapterFor({}, "gemini");
const host = { env: { GEMINI_SESSION_ID: "s1", ABREAST_CLIENT_PID: "4242" }, cwd: "/repo" };
const common = { session_id: "s1", transcript_path: "/chats/s1.jsonl", cwd: "/repo", timestamp: "now" };

const read = (event, fields = {}) => gemini.read({ ...common, hook_event_name: event, ...fields }, host);
const request = (tool_name, tool_input) => read("BeforeTool", { tool_name, tool_input });

test.each([
  [
    "write_file",
    { file_path: "a.ts", content: "a" },
    { action: "edit", paths: ["a.ts"] },
    { edit: { content: "a", keepsCrlf: true } },
  ],
  [
    "replace",
    { file_path: "a.ts", old_string: "1", new_string: "2", allow_multiple: true },
    { action: "edit", paths: ["a.ts"] },
    { edit: { replacements: [{ from: "1", to: "2", everywhere: true, keepsFinalNewline: true }] } },
  ],
  ["read_file", { file_path: "a.ts" }, { action: "read", reads: ["a.ts"] }, {}],
  [
    "run_shell_command",
    { command: "ls", is_background: true },
    { action: "shell", background: true },
    { command: "ls" },
  ],
  ["mcp_files_write", { file_path: "a.ts" }, { action: "other", paths: [] }, {}],
])("%s with %j", (tool, input, call, bodies) => {
  const delivery = request(tool, input);
  expect(delivery.signal).toMatchObject({ kind: "tool_request", carries: "nothing", pid: 4242, call });
  expect(delivery.bodies).toEqual(bodies);
});

test("a command runs in the directory that it names, and a search does not", () => {
  expect(request("run_shell_command", { command: "ls", dir_path: "src" }).signal.cwd).toBe("/repo/src");
  expect(request("glob", { dir_path: "src" }).signal.cwd).toBe("/repo");
});

test.each([
  ["Output: oops\nExit Code: 3\nProcess Group PGID: 175", "failed"],
  ["Output: fine\nProcess Group PGID: 175", "succeeded"],
  ["Output: the log says\nExit Code: 3\nand goes on\nProcess Group PGID: 175", "succeeded"],
])("a command that gives %j has %s", (text, outcome) => {
  const use = { tool_name: "run_shell_command", tool_input: { command: "make" } };
  const llmContent = `<untrusted_context>\n${text}\n</untrusted_context>`;
  expect(read("AfterTool", { ...use, tool_response: { llmContent } })).toMatchObject({
    signal: { outcome, carries: "news", call: { id: read("BeforeTool", use).signal.call.id } },
    bodies: { output: llmContent },
  });
});

test("only a compression that the user asked for is one", () => {
  expect(read("PreCompress", { trigger: "auto" })).toBeUndefined();
  expect(read("PreCompress", { trigger: "manual" }).signal).toMatchObject({ kind: "compaction" });
});

test("/clear ends one session and starts its successor", () => {
  expect(read("SessionEnd", { reason: "clear" }).signal).toMatchObject({ kind: "session_end", reason: "clear" });
  expect(read("SessionStart", { source: "clear" }).signal).toMatchObject({ kind: "session_start", source: "clear" });
});

test("the context in use is the last reply's total", () => {
  expect(gemini.contextUse('{"type":"gemini","tokens":{"input":1200,"total":1220}}')).toEqual({ tokens: 1220 });
  expect(gemini.contextUse('{"type":"user","content":"tokens"}')).toBeUndefined();
});
