import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import type { ReportedCall } from "@abreast/coord";
import { adapterFor } from "../src/index.ts";

const claude = adapterFor({}, "claude-code");
const host = { env: { CLAUDE_PID: "4242", CLAUDE_PROJECT_DIR: "/project" }, cwd: "/hook" };
const common = { session_id: "s1", cwd: "/repo", transcript_path: "/t.jsonl", prompt_id: "p1" };
const root = { client: "claude-code", session: "s1", cwd: "/repo", pid: 4242 };
const origin = { ...root, transcript: "/t.jsonl", turn: "p1" };

const read = (event: string, fields: object = {}) =>
  claude.read({ ...common, hook_event_name: event, ...fields }, host);

describe("signals", () => {
  const news = { carries: "news" };
  const nothing = { carries: "nothing" };
  const stop = { ...nothing, kind: "stop", outcome: "completed", retry: false, planMode: false };
  const readCall = { tool_name: "Read", tool_use_id: "c1" };
  const result = { ...news, kind: "tool_result", call: { id: "c1", tool: "Read", action: "read", paths: [] } };

  test.each<[string, object, object]>([
    ["SessionStart", { source: "startup" }, { ...news, kind: "session_start", source: "startup" }],
    ["SessionStart", { source: "clear" }, { ...news, kind: "session_start", source: "clear" }],
    [
      "SessionStart",
      { source: "fork" },
      { ...news, kind: "session_start", source: "fork", follows: "prompt_input_exit" },
    ],
    ["SessionStart", { source: "teleport" }, { ...news, kind: "session_start", source: "startup" }],
    [
      "SessionStart",
      { source: "resume", context_tokens: 1220 },
      { ...news, kind: "session_start", source: "resume", contextTokens: 1220 },
    ],
    ["SessionStart", { source: "compact" }, { ...news, kind: "compaction", phase: "restart" }],
    ["PreCompact", {}, { ...nothing, kind: "compaction", phase: "before" }],
    ["PostCompact", {}, { ...nothing, kind: "compaction", phase: "after" }],
    ["UserPromptSubmit", { prompt: "Go." }, { ...news, kind: "prompt" }],
    ["PermissionRequest", readCall, { ...nothing, kind: "permission_request" }],
    ["PostToolUse", readCall, { ...result, outcome: "succeeded" }],
    ["PostToolUseFailure", readCall, { ...result, outcome: "failed" }],
    ["PostToolUseFailure", { ...readCall, is_interrupt: true }, { ...result, outcome: "interrupted" }],
    [
      "PostToolBatch",
      { tool_calls: [{ tool_use_id: "c1" }, null, {}, { tool_use_id: "c2" }] },
      { ...news, kind: "batch_end", calls: ["c1", "c2"], ran: [] },
    ],
    ["Stop", { context_window: { context_window_size: 200_000 } }, { ...stop, contextWindow: 200_000 }],
    ["Stop", { stop_hook_active: true }, { ...stop, retry: true }],
    ["Stop", { permission_mode: "plan" }, { ...stop, planMode: true }],
    ["StopFailure", { error: "rate_limit" }, { ...stop, outcome: "failed" }],
    ["Interrupt", { source: "user", reason: "stop" }, { ...stop, outcome: "interrupted" }],
    ["SessionEnd", { reason: "clear" }, { ...nothing, kind: "session_end", reason: "clear" }],
  ])("%s with %j", (event, fields, signal) => {
    expect<unknown>(read(event, fields)?.signal).toEqual({ ...origin, ...signal });
  });

  test.each<[string, string, object]>([
    ["SubagentStart", "Explore", { ...news, kind: "subagent_start", child: "a1" }],
    ["SubagentStop", "Explore", { ...nothing, kind: "subagent_stop", child: "a1" }],
    ["StopFailure", "Explore", { ...nothing, kind: "subagent_stop", child: "a1" }],
    ["SubagentStop", "", { ...nothing, kind: "heartbeat" }],
  ])("%s of an agent of type %j comes from the parent's side", (event, agent_type, signal) => {
    expect<unknown>(read(event, { agent_id: "a1", agent_type })?.signal).toEqual({ ...root, ...signal });
  });

  test.each<[string, object]>([
    ["SubagentStart", { ...news, kind: "prompt" }],
    ["SubagentStop", stop],
    ["StopFailure", { ...stop, outcome: "failed" }],
  ])("%s of a teammate is about a turn of its own", (event, signal) => {
    const session = "aalice-eda93e2292a6eb0f";
    const teammate = { ...root, session, parent: "s1", teammate: true };
    expect<unknown>(read(event, { agent_id: session, agent_type: "alice" })?.signal).toEqual({
      ...teammate,
      ...signal,
    });
  });

  test("a subagent acts under its own id, without its parent's transcript", () => {
    expect<unknown>(read("PostToolUse", { ...readCall, agent_id: "a1" })?.signal).toEqual({
      ...root,
      ...result,
      session: "a1",
      parent: "s1",
      turn: "p1",
      outcome: "succeeded",
    });
  });

  test("prompts and replies are handed over as bodies", () => {
    expect(read("UserPromptSubmit", { prompt: "Go." })?.bodies).toEqual({ prompt: "Go." });
    expect(read("Stop", { last_assistant_message: "Done." })?.bodies).toEqual({ reply: "Done." });
    expect(read("Stop", { last_assistant_message: "" })?.bodies).toEqual({ reply: "" });
    expect(read("Stop", { last_assistant_message: null })?.bodies).toEqual({});
  });
});

describe("calls", () => {
  const file = { file_path: "/repo/a.ts" };
  const step = { old_string: "a", new_string: "" };
  const once = { from: "a", to: "", everywhere: false, takesLineEnd: true };

  test.each<[string, unknown, ReportedCall["action"], string[], object]>([
    ["Bash", { command: "ls" }, "shell", [], { command: "ls" }],
    ["Write", { file_path: "/repo/a.ts", content: "x" }, "edit", ["/repo/a.ts"], { edit: { content: "x" } }],
    ["Write", { file_path: "/repo/a.ts", content: "" }, "edit", ["/repo/a.ts"], { edit: { content: "" } }],
    ["Edit", { ...file, ...step }, "edit", ["/repo/a.ts"], { edit: { replacements: [once] } }],
    [
      "MultiEdit",
      { ...file, edits: [step, { ...step, replace_all: true }] },
      "edit",
      ["/repo/a.ts"],
      { edit: { replacements: [once, { ...once, everywhere: true }] } },
    ],
    ["MultiEdit", { ...file, edits: [step, { old_string: "b" }] }, "edit", ["/repo/a.ts"], {}],
    ["Edit", { file_path: "/repo/a.ts" }, "edit", ["/repo/a.ts"], {}],
    ["MultiEdit", { file_path: "/repo/a.ts" }, "edit", ["/repo/a.ts"], {}],
    ["NotebookEdit", { notebook_path: "/repo/n.ipynb" }, "edit", ["/repo/n.ipynb"], {}],
    ["Grep", { path: "/repo/a.ts" }, "read", [], {}],
    ["Monitor", { ws: { url: "ws://localhost" } }, "read", [], {}],
    ["Agent", { prompt: "Help." }, "delegate", [], {}],
    ["mcp__db__query", { command: "rm a.ts", file_path: "/repo/a.ts" }, "other", [], {}],
    ["constructor", {}, "other", [], {}],
    ["Bash", { command: ["ls"] }, "other", [], {}],
    ["Write", null, "other", [], {}],
  ])("%s with %j is %s", (tool, tool_input, action, paths, bodies) => {
    for (const event of ["PreToolUse", "PostToolUse", "PostToolUseFailure"]) {
      const delivery = read(event, { tool_name: tool, tool_use_id: "c1", tool_input });
      expect<unknown>(delivery?.signal).toEqual(expect.objectContaining({ call: { id: "c1", tool, action, paths } }));
      expect(delivery?.bodies).toEqual(bodies);
    }
  });

  test("a read names the file that it shows", () => {
    const delivery = read("PreToolUse", { tool_name: "Read", tool_input: file });
    expect(delivery?.signal).toMatchObject({ call: { action: "read", paths: [], reads: ["/repo/a.ts"] } });
  });

  test.each<[string, object, object]>([
    ["Bash", { run_in_background: true }, {}],
    ["Bash", {}, { backgroundTaskId: "b1" }],
    ["Monitor", {}, {}],
  ])("%s with %j and the result %j runs on in the background", (tool_name, input, tool_response) => {
    const delivery = read("PostToolUse", { tool_name, tool_input: { command: "make", ...input }, tool_response });
    expect(delivery).toMatchObject({
      signal: { call: { action: "shell", background: true } },
      bodies: { command: "make" },
    });
  });

  test.each<[string, object, string]>([
    ["PostToolUse", { tool_response: { stdout: "out", stderr: "err" } }, "out\nerr"],
    ["PostToolUseFailure", { error: "Exit code 3\nout" }, "Exit code 3\nout"],
  ])("%s gives what a command printed", (event, fields, output) => {
    expect(read(event, { tool_name: "Bash", tool_input: { command: "make" }, ...fields })?.bodies.output).toBe(output);
  });

  test("the checkout is sought from the cwd, the edited file, the project and the hook's own directory", () => {
    const delivery = read("PreToolUse", { tool_name: "Write", tool_input: { file_path: "/other/src/a.ts" } });
    expect(delivery?.places).toEqual(["/repo", "/other/src", "/project", "/hook"]);
  });
});

describe("odd payloads", () => {
  test.each(["MessageDisplay", "CwdChanged", "NotYetInvented", "toString"])("%s is of no use", (event) => {
    expect(claude.read({ hook_event_name: event }, host)).toBeUndefined();
  });

  test("null and mistyped optional fields count as absent", () => {
    const fields = { cwd: null, transcript_path: 7, prompt_id: {}, context_window: "big", stop_hook_active: "yes" };
    const payload = { hook_event_name: "Stop", session_id: "s1", agent_id: "", ...fields };
    expect(claude.read(payload, { env: { CLAUDE_PID: "soon" }, cwd: "/hook" })?.signal).toEqual({
      kind: "stop",
      client: "claude-code",
      session: "s1",
      cwd: "/hook",
      carries: "nothing",
      outcome: "completed",
      retry: false,
      planMode: false,
    });
  });

  test.each<[unknown, string]>([
    [null, "hook_event_name"],
    ["Stop", "hook_event_name"],
    [{ session_id: "s1" }, "hook_event_name"],
    [{ hook_event_name: "Stop" }, "session_id"],
    [{ hook_event_name: "Stop", session_id: "" }, "session_id"],
    [{ hook_event_name: "Stop", session_id: 7 }, "session_id"],
  ])("%j is refused for its %s", (payload, field) => {
    expect(() => claude.read(payload, host)).toThrow(`The hook's payload has no usable "${field}"`);
  });
});

describe("context use", () => {
  test("a real transcript tells it at each response and compaction", async () => {
    const file = join(import.meta.dir, "../../../test/fixtures/payloads/claude-code/transcripts/compact.jsonl");
    const lines = (await Bun.file(file).text()).split("\n");
    expect(lines.flatMap((line) => claude.contextUse(line)?.tokens ?? [])).toEqual([1220, 1220, 2590, 1220, 1220]);
  });

  const usage = { input_tokens: 5, output_tokens: 1 };
  test.each([
    ["an API error", JSON.stringify({ type: "assistant", message: { model: "<synthetic>", usage } })],
    ["a subagent's response", JSON.stringify({ type: "assistant", isSidechain: true, message: { usage } })],
    ["a tool's result", JSON.stringify({ type: "user", message: { usage } })],
    ["a line that is still being written", '{"type":"assistant","message":{"usage":{"input_'],
  ])("%s tells nothing", (_, line) => {
    expect(claude.contextUse(line)).toBeUndefined();
  });
});
