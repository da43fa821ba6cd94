import type { Tools } from "../tools.ts";

export const tools: Tools = {
  shell: ["Bash"],
  edit: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  delegate: ["Agent", "Task"],
  read: [
    "Read",
    "Glob",
    "Grep",
    "LS",
    "LSP",
    "NotebookRead",
    "WebFetch",
    "WebSearch",
    "ToolSearch",
    "TodoWrite",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskUpdate",
    "TaskOutput",
    "TaskStop",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "SendMessage",
  ],
};
