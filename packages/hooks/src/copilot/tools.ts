import { type DescribedCall, describeCall, type Tools, textEditOf, withIdFromInput } from "../tools.ts";
import type { Payload } from "./payload.ts";

/** Copilot gives a tool Claude Code's name for it, where there is one. */
const tools: Tools = {
  shell: ["Bash"],
  edit: ["Write", "Edit"],
  patch: ["Edit"],
  delegate: ["Agent", "Task"],
  view: ["Read"],
  read: [
    "Grep",
    "Glob",
    "WebFetch",
    "WebSearch",
    "TodoWrite",
    "AskUserQuestion",
    "read_bash",
    "list_bash",
    "stop_bash",
    "read_agent",
    "write_agent",
    "list_agents",
    "report_intent",
    "task_complete",
    "exit_plan_mode",
    "store_memory",
    "skill",
    "sql",
    "session_store_sql",
    "fetch_copilot_cli_documentation",
  ],
};

export function callOf({ tool_name: tool, tool_input, tool_result }: Payload): DescribedCall {
  if (typeof tool_input === "string") {
    const patch = tool === "Edit" ? tool_input : undefined;
    return withIdFromInput(describeCall(tools, { id: undefined, tool, command: patch, file: undefined }));
  }
  const {
    command,
    mode,
    detach,
    path,
    file_text,
    old_str,
    new_str = "",
    view_range: [first, last = -1] = [],
  } = tool_input ?? {};
  const described = describeCall(tools, {
    id: undefined,
    // Some models get one tool that both shows and edits files, and whose `command` says which.
    tool: tool === "Edit" && command === "view" ? "Read" : tool,
    command: tool === "Bash" ? command : undefined,
    file: path,
    edit: textEditOf({ content: file_text, old_string: old_str, new_string: new_str }, { takesLineEnd: true }),
    range: { offset: first, limit: last < 0 ? undefined : last },
    background: mode === "async" || detach,
    output: tool_result?.text_result_for_llm,
  });
  return withIdFromInput(described);
}
