import type { Tools } from "../tools.ts";

export const tools: Tools = {
  shell: ["Bash", "Monitor"],
  edit: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  delegate: ["Agent", "Task"],
  view: ["Read", "NotebookRead"],
  read: [
    // With no command, it listens to a socket.
    "Monitor",
    "Glob",
    "Grep",
    "LS",
    "LSP",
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
