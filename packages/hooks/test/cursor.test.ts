import { describe, expect, test } from "bun:test";
import { adapterFor, type Host } from "../src/index.ts";

const cursor = adapterFor({}, "cursor");
const common = { conversation_id: "s1", generation_id: "g1", workspace_roots: ["/repo"], transcript_path: null };
const origin = { client: "cursor", session: "s1", turn: "g1", cwd: "/repo" };

function read(event: string, fields: object = {}, host: Host = { env: {}, cwd: "/hook" }) {
  return cursor.read({ ...common, hook_event_name: event, ...fields }, host);
}

describe("signals", () => {
  const news = { carries: "news" };
  const nothing = { carries: "nothing" };
  const deletion = { tool_name: "Delete", tool_use_id: "c\n1", tool_input: { file_path: "/repo/a.ts" } };
  const call = { id: "c\n1", tool: "Delete", action: "edit", paths: ["/repo/a.ts"], deletes: ["/repo/a.ts"] };
  const result = { ...news, kind: "tool_result", call };
  const alias = { tool: "Shell", action: "shell", paths: [], alias: true };
  const task = { id: "c2", tool: "Task", action: "delegate", paths: [] };
  const stop = { ...nothing, kind: "stop", outcome: "completed", retry: false, planMode: false };

  test.each<[string, object, object]>([
    [
      "sessionStart",
      { generation_id: "s1" },
      { kind: "session_start", carries: "intro", source: "startup", turn: undefined },
    ],
    ["beforeSubmitPrompt", { prompt: "Go." }, { ...news, kind: "prompt", planMode: false }],
    ["beforeSubmitPrompt", { composer_mode: "ask" }, { ...news, kind: "prompt", planMode: true }],
    ["preToolUse", deletion, { ...news, kind: "tool_request", call }],
    ["preToolUse", { ...deletion, parent_agent_id: "s0" }, { ...news, kind: "tool_request", call, parent: "s0" }],
    [
      "preToolUse",
      { ...deletion, tool_input: JSON.stringify(deletion.tool_input) },
      { ...news, kind: "tool_request", call },
    ],
    [
      "preToolUse",
      { ...deletion, tool_input: "{not json" },
      { ...news, kind: "tool_request", call: { id: "c\n1", tool: "Delete", action: "other", paths: [] } },
    ],
    ["postToolUse", deletion, { ...result, outcome: "succeeded" }],
    ["postToolUseFailure", { ...deletion, failure_type: "timeout" }, { ...result, outcome: "failed" }],
    ["postToolUseFailure", { ...deletion, failure_type: "permission_denied" }, { ...result, outcome: "refused" }],
    ["postToolUseFailure", { ...deletion, is_interrupt: true }, { ...result, outcome: "interrupted" }],
    ["beforeShellExecution", { command: "ls", cwd: "" }, { ...nothing, kind: "tool_request", call: alias }],
    [
      "afterShellExecution",
      { command: "ls", tool_use_id: "c1" },
      { ...nothing, kind: "tool_result", call: { ...alias, id: "c1" }, outcome: "finished" },
    ],
    [
      "subagentStart",
      { subagent_id: "c2", tool_call_id: "c2", parent_conversation_id: "s1" },
      { ...nothing, kind: "subagent_start", call: task },
    ],
    [
      "subagentStop",
      { subagent_id: "c2", child_conversation_id: "s2" },
      { ...nothing, kind: "subagent_stop", call: task, child: "s2" },
    ],
    [
      "preCompact",
      { context_tokens: 182_000, context_window_size: 200_000 },
      { ...nothing, kind: "compaction", phase: "before", contextTokens: 182_000, contextWindow: 200_000 },
    ],
    ["stop", { status: "completed", loop_count: 0 }, stop],
    ["stop", { status: "completed", loop_count: 1 }, { ...stop, retry: true }],
    ["stop", { status: "completed", composer_mode: "plan" }, { ...stop, planMode: true }],
    ["stop", { status: "completed", composer_mode: "ask" }, { ...stop, planMode: true }],
    ["stop", { status: "aborted" }, { ...stop, outcome: "interrupted" }],
    ["stop", { status: "error" }, { ...stop, outcome: "failed" }],
    ["sessionEnd", { reason: "user_close" }, { ...nothing, kind: "session_end", reason: "user_close" }],
  ])("%s with %j", (event, fields, signal) => {
    expect<unknown>(read(event, fields)?.signal).toEqual({ ...origin, ...signal });
  });

  test("every report of a shell call gives its command", () => {
    const generic = { tool_name: "Shell", tool_input: { command: "ls" } };
    const reports = [
      read("preToolUse", generic),
      read("beforeShellExecution", { command: "ls" }),
      read("afterShellExecution", { command: "ls" }),
      read("postToolUse", generic),
    ];
    expect(reports.map((report) => report?.bodies.command)).toEqual(["ls", "ls", "ls", "ls"]);
  });

  test.each<[string, object]>([
    ["postToolUse", { tool_output: '{"output":"1 fail","exitCode":0}' }],
    ["postToolUse", { tool_output: '{"stdout":"1 fail"}' }],
    ["postToolUseFailure", { error_message: "1 fail" }],
    ["afterShellExecution", { command: "make", output: "1 fail" }],
  ])("%s with %j gives what the command printed", (event, fields) => {
    const generic = { tool_name: "Shell", tool_input: { command: "make" } };
    expect(read(event, { ...generic, ...fields })?.bodies.output).toBe("1 fail");
  });

  test.each<[string, object, object]>([
    ["Write", { file_path: "a.ts", content: "x" }, { content: "x" }],
    ["Write", { path: "a.ts", contents: "x" }, { content: "x" }],
    [
      "StrReplace",
      { path: "a.ts", old_string: "x", new_string: "y" },
      { replacements: [{ from: "x", to: "y", everywhere: false }] },
    ],
  ])("%s with %j is an edit that gives its text", (tool_name, tool_input, edit) => {
    expect(read("preToolUse", { tool_name, tool_input })).toMatchObject({
      signal: { call: { action: "edit", paths: ["/repo/a.ts"] } },
      bodies: { edit },
    });
  });

  test("a read names the file that it shows", () => {
    const delivery = read("preToolUse", { tool_name: "Read", tool_input: { path: "a.ts" } });
    expect(delivery?.signal).toMatchObject({ call: { action: "read", reads: ["/repo/a.ts"] } });
  });

  test.each([
    "beforeMCPExecution",
    "afterMCPExecution",
    "beforeReadFile",
    "afterFileEdit",
    "afterAgentResponse",
    "workspaceOpen",
  ])("%s is of no use", (event) => {
    expect(read(event, { command: "server --stdio", file_path: "/repo/a.ts" })).toBeUndefined();
  });

  test("a payload with no conversation is refused", () => {
    expect(() => read("stop", { conversation_id: null })).toThrow('no usable "conversation_id"');
  });
});

describe("directories", () => {
  const roots = ["/other", "/repo"];
  const shell = (cwd: string) => ({ tool_name: "Shell", tool_input: { command: "ls", cwd }, cwd });
  const write = (file_path: string) => ({ tool_name: "Write", tool_input: { file_path } });
  const inRepo = { env: {}, cwd: "/repo" };
  const elsewhere = { env: {}, cwd: "/hook" };

  test.each<[string, object, string[], Host, string, string[]]>([
    ["the only root", shell(""), ["/repo"], elsewhere, "/repo", ["/repo", "/hook"]],
    ["the command's own", shell("/repo/src"), ["/repo"], inRepo, "/repo/src", ["/repo/src", "/repo"]],
    ["a relative one", shell("src"), ["/repo"], elsewhere, "/repo/src", ["/repo/src", "/repo", "/hook"]],
    [
      "one under the documented name",
      { tool_name: "Shell", tool_input: { command: "ls", working_directory: "/repo/src" }, cwd: "/repo" },
      ["/repo"],
      inRepo,
      "/repo/src",
      ["/repo/src", "/repo"],
    ],
    ["the root that the hook runs in", shell(""), roots, inRepo, "/repo", ["/repo", "/other"]],
    [
      "the root that CURSOR_PROJECT_DIR names",
      shell(""),
      roots,
      { env: { CURSOR_PROJECT_DIR: "/repo" }, cwd: "/other" },
      "/repo",
      ["/repo", "/other"],
    ],
    ["no root by guess", shell(""), roots, elsewhere, "/hook", ["/hook", "/other", "/repo"]],
    ["the hook's, with no folder open", shell(""), [], inRepo, "/repo", ["/repo"]],
    ["a file's own first", write("/other/lib/a.ts"), roots, inRepo, "/repo", ["/other/lib", "/repo", "/other"]],
    [
      "a Windows drive, as WSL mounts it",
      write("C:\\repo\\src\\a.ts"),
      ["/c:/repo"],
      elsewhere,
      "/mnt/c/repo",
      ["/mnt/c/repo/src", "/mnt/c/repo", "/hook"],
    ],
  ])("%s", (_, fields, workspace_roots, host, cwd, places) => {
    const delivery = read("preToolUse", { ...fields, workspace_roots }, host);
    expect({ cwd: delivery?.signal.cwd, places: delivery?.places }).toEqual({ cwd, places });
  });

  test("a Windows file is named by its path under WSL", () => {
    const delivery = read("preToolUse", write("c:\\repo\\a.ts"));
    expect(delivery?.signal).toHaveProperty("call.paths", ["/mnt/c/repo/a.ts"]);
  });
});
