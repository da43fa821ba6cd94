import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, type Job, type Rig, source, type Wired, write } from "./rig.ts";

/** Makes the jobs of one Claude Code session. Those that only set the scene, it runs itself. */
export class Player {
  readonly id = crypto.randomUUID();
  private turn = "";

  constructor(
    private readonly rig: Rig,
    private readonly repository: Pick<Wired, "path" | "hook"> & Partial<Wired>,
    private readonly env: Env = {},
  ) {}

  hook(event: string, fields: object = {}): Job {
    const { path, hook } = this.repository;
    const common = { session_id: this.id, transcript_path: join(this.rig.root, `${this.id}.jsonl`), cwd: path };
    const payload = { ...common, prompt_id: this.turn, permission_mode: "default", hook_event_name: event, ...fields };
    const env = { CLAUDE_PID: `${process.pid}`, CLAUDE_CODE_SESSION_ID: this.id, ...this.env };
    return { command: hook, cwd: path, input: Buffer.from(JSON.stringify(payload)), env };
  }

  start(): Job {
    return this.hook("SessionStart", { source: "startup" });
  }

  prompt(): Job {
    this.turn = crypto.randomUUID();
    return this.hook("UserPromptSubmit", { prompt: "Go on." });
  }

  stop(reply: string): Job {
    return this.hook("Stop", { stop_hook_active: false, last_assistant_message: reply });
  }

  call(tool: string, input: object, response: object = {}): [request: Job, result: Job] {
    const call = { tool_name: tool, tool_input: input, tool_use_id: `toolu_${crypto.randomUUID()}` };
    return [this.hook("PreToolUse", call), this.hook("PostToolUse", { ...call, tool_response: response })];
  }

  /** The hook that ends a batch of one call, given that call's result. */
  endBatch(result: Job): Job {
    const { tool_name, tool_input, tool_use_id, tool_response } = JSON.parse(`${result.input}`);
    const job = this.hook("PostToolBatch", { tool_calls: [{ tool_name, tool_input, tool_use_id, tool_response }] });
    return { ...job, command: this.repository.batchEnd ?? job.command };
  }

  /** The hooks of an Edit, and the step that does what the tool does between them. */
  edit(file: string, from: string, to: string): { jobs: [Job, Job]; work(): void } {
    const path = this.at(file);
    const jobs = this.call("Edit", { file_path: path, old_string: from, new_string: to });
    return { jobs, work: () => write(path, readFileSync(path, "utf8").replace(from, to)) };
  }

  /** Plays an Edit without timing it. */
  change(file: string, from: string, to: string): void {
    const { jobs, work } = this.edit(file, from, to);
    this.rig.run(jobs[0]);
    work();
    this.rig.run(jobs[1]);
  }

  read(): [Job, Job] {
    return this.call("Read", { file_path: this.at("README.md") }, { content: source(0) });
  }

  agents(words: string): Job {
    return { command: `exec agents ${words}`, cwd: this.repository.path, env: { CLAUDE_CODE_SESSION_ID: this.id } };
  }

  at(path: string): string {
    return join(this.repository.path, path);
  }

  /** Starts, and edits the files. */
  settleIn(task: string, files: string[]): this {
    for (const job of [this.start(), this.prompt(), this.agents(`set-task '${task}'`)]) this.rig.run(job);
    for (const file of files) {
      const content = source(`${this.id} ${file}`);
      const [request, result] = this.call("Write", { file_path: this.at(file), content });
      this.rig.run(request);
      write(this.at(file), content);
      this.rig.run(result);
    }
    return this;
  }
}
