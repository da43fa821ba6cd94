import { join } from "node:path";
import * as v from "valibot";
import type { Stage } from "./stage.ts";

/** Plays a Claude Code session: it sends the hook what that client would, and obeys the replies. */
export class Actor {
  private calls = 0;
  private readonly label: string;

  constructor(
    private readonly stage: Stage,
    private readonly hook: string,
    private readonly id: string,
  ) {
    const intro = this.ask("SessionStart", { source: "startup" }).context ?? "";
    this.label = /agent-\w+/.exec(intro)?.[0] ?? id;
    stage.action(this.label, "starts");
    stage.aside("told", intro);
  }

  get name(): string {
    return this.label.replace("agent-", "");
  }

  prompt(prompt: string): void {
    this.stage.action(this.label, `is asked: "${prompt}"`);
    this.stage.aside("told", this.ask("UserPromptSubmit", { prompt }).context ?? "(nothing: there is no news)");
  }

  edit(path: string, old: string, replacement: string): void {
    const { stage } = this;
    stage.action(this.label, `edits ${path}: ${replacement.trim().split("\n")[0]}`);
    this.call("Edit", { file_path: join(stage.repo, path), old_string: old, new_string: replacement }, () => {
      stage.write(
        path,
        stage.read(path).replace(old, () => replacement),
      );
      return undefined;
    });
  }

  /** Gives what the command printed. Of that, the demo shows the lines that match `shown`. */
  shell(command: string, shown = /^/): string {
    this.stage.action(this.label, `runs: ${command}`);
    let output = "";
    this.call("Bash", { command }, () => {
      const result = this.stage.attempt(`exec 2>&1; ${command}`, { env: { CLAUDE_CODE_SESSION_ID: this.id } });
      output = result.stdout;
      const lines = output.split("\n").filter((line) => shown.test(line));
      if (output) this.stage.aside("output", lines.join("\n"));
      return result.code === 0 ? undefined : `Exit code ${result.code}\n${output}`;
    });
    return output;
  }

  stop(reply: string, how: string): void {
    this.stage.action(this.label, `ends its turn ${how}`);
    const { context: bounce } = this.ask("Stop", { last_assistant_message: reply });
    if (bounce) this.stage.aside("bounced", bounce);
  }

  /** `work` gives the error, if the call failed. */
  private call(tool: string, input: object, work: () => string | undefined): void {
    const call = { tool_name: tool, tool_input: input, tool_use_id: `call-${++this.calls}` };
    const { refusal, context } = this.ask("PreToolUse", call);
    if (refusal) {
      this.stage.aside("refused", refusal);
      return;
    }
    const error = work();
    const after = error ? this.ask("PostToolUseFailure", { ...call, error }) : this.ask("PostToolUse", call);
    for (const text of [context, after.context]) if (text) this.stage.aside("told", text);
  }

  private ask(event: string, fields: object): { context?: string; refusal?: string } {
    const input = JSON.stringify({ session_id: this.id, cwd: this.stage.repo, hook_event_name: event, ...fields });
    const text = v.optional(v.string());
    const specific = v.optional(v.object({ additionalContext: text, permissionDecisionReason: text }), {});
    const schema = v.pipe(v.string(), v.parseJson(), v.object({ hookSpecificOutput: specific }));
    const { hookSpecificOutput: output } = v.parse(schema, this.stage.run(this.hook, { input }) || "{}");
    return { context: output.additionalContext, refusal: output.permissionDecisionReason };
  }
}
