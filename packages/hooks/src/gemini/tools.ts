import { type DescribedCall, describeCall, type Tools, textEditOf, withIdFromInput } from "../tools.ts";
import type { Payload } from "./payload.ts";

const tools: Tools = {
  shell: ["run_shell_command"],
  edit: ["write_file", "replace"],
  delegate: ["invoke_agent"],
  view: ["read_file"],
  read: [
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "search_file_content",
    "google_web_search",
    "web_fetch",
    "ask_user",
    "write_todos",
    "update_topic",
    "activate_skill",
    "get_internal_docs",
    "enter_plan_mode",
    "exit_plan_mode",
    "complete_task",
    "list_background_processes",
    "read_background_output",
    "list_mcp_resources",
    "read_mcp_resource",
    "tracker_create_task",
    "tracker_update_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_add_dependency",
    "tracker_visualize",
  ],
};

export function callOf({ tool_name, tool_input: input, tool_response }: Payload): DescribedCall {
  const described = describeCall(tools, {
    id: undefined,
    tool: tool_name,
    command: input?.command,
    file: input?.file_path,
    // `replace` tries the exact text first. Where that is not in the file, what it did is judged afterwards.
    edit: textEditOf({ ...input, replace_all: input?.allow_multiple }, { keepsCrlf: true, keepsFinalNewline: true }),
    range: { offset: input?.start_line, limit: input?.end_line },
    background: input?.is_background,
    output: tool_response?.llmContent,
  });
  return withIdFromInput(described);
}
