import { readFileSync } from "node:fs";
import { Player } from "../support/player.ts";
import { type Job, type Rig, write } from "../support/rig.ts";

/** A script runs for so many of its agent's steps, so that it overlaps others' scripts and the person's saves. */
const SCRIPT_STEPS = 2;

export interface Tally {
  calls: number;
  /** The text of each refusal, and of all else that reached a model. */
  stops: string[];
  told: string[];
  /** The stops whose advice did not get the work done. */
  deadEnds: string[];
  /** The commits that agents made, the times that `agents commit` asked about a doubt, and what was wrong with any. */
  commits: number;
  questions: string[];
  wrong: string[];
  /** Plain `git commit` takes the person's lines with only a notice. */
  tookPersons: number;
}

/** Work that pauses wherever another agent could act. */
export type Steps<Result = void> = Generator<void, Result>;

export interface Outcome {
  refusal?: string;
  ok: boolean;
  output: string;
}

/** A Claude Code session whose calls really happen, unless the hook refuses them. */
export class Agent {
  readonly player: Player;

  constructor(
    private readonly rig: Rig,
    private readonly repository: { path: string; hook: string },
    readonly tally: Tally,
  ) {
    this.player = new Player(rig, repository);
  }

  /** Gives the reason, if the hook stops the agent. */
  send(job: Job): string | undefined {
    const reply = JSON.parse(this.rig.run(job).stdout || "{}");
    const { additionalContext, permissionDecisionReason = reply.reason } = reply.hookSpecificOutput ?? {};
    if (additionalContext) this.tally.told.push(additionalContext);
    if (permissionDecisionReason) this.tally.stops.push(permissionDecisionReason);
    return permissionDecisionReason;
  }

  text(path: string): string {
    return readFileSync(this.player.at(path), "utf8");
  }

  *read(path: string): Steps {
    yield* this.call("Read", { file_path: this.player.at(path) }, () => ({ ok: true, output: "" }));
  }

  create(path: string, content: string): Steps<Outcome> {
    return this.call("Write", { file_path: this.player.at(path), content }, () => this.save(path, content));
  }

  /** Replaces the first match in the file as it is now. */
  edit(path: string, pattern: RegExp, replace: (old: string) => string): Steps<Outcome> {
    const [old = ""] = pattern.exec(this.text(path)) ?? [];
    const input = { file_path: this.player.at(path), old_string: old, new_string: replace(old) };
    return this.call("Edit", input, () => this.save(path, this.text(path).replace(old, input.new_string)));
  }

  /** `check` looks at the result before anyone else can act. */
  shell(command: string, check?: (outcome: Outcome) => void): Steps<Outcome> {
    const job = { command: '(eval "$LINE") 2>&1; printf %3d $?', cwd: this.repository.path };
    return this.call("Bash", { command }, () => {
      const { stdout } = this.rig.run({ ...job, env: { LINE: command, CLAUDE_CODE_SESSION_ID: this.player.id } });
      const outcome = { ok: stdout.endsWith("  0"), output: stdout.slice(0, -3) };
      check?.(outcome);
      return outcome;
    });
  }

  /** Outside any call. */
  git(words: string): string {
    return this.rig.run({ command: `git ${words}`, cwd: this.repository.path }).stdout;
  }

  private save(path: string, content: string): Outcome {
    write(this.player.at(path), content);
    return { ok: true, output: "" };
  }

  /** An edit takes an instant, and a formatter hook runs beside or after ours. Others act while a command runs. */
  private *call(
    tool: string,
    input: { file_path: string; content?: string } | { command: string },
    perform: () => Outcome,
  ): Steps<Outcome> {
    const call = { tool_name: tool, tool_input: input, tool_use_id: `toolu_${crypto.randomUUID()}` };
    const format = (): void => {
      if (tool === "Read" || !("file_path" in input) || !input.file_path.endsWith(".ts")) return;
      this.rig.run({
        command: 'node_modules/.bin/biome format --write "$FILE"',
        cwd: this.repository.path,
        env: { FILE: input.file_path },
      });
    };
    const formatsFirst = this.tally.calls++ % 2 === 0;
    const startedAt = Date.now();
    const refusal = this.send(this.player.hook("PreToolUse", call));
    if (refusal) return { refusal, ok: false, output: "" };
    const { ok, output } = perform();
    const pauses = !("command" in input) ? 0 : input.command.startsWith("./scripts") ? SCRIPT_STEPS : 1;
    for (let pause = pauses; pause > 0; pause--) yield;
    if (formatsFirst) format();
    const result = ok ? { tool_response: { stdout: output } } : { error: output };
    this.send(
      this.player.hook(ok ? "PostToolUse" : "PostToolUseFailure", {
        ...call,
        ...result,
        duration_ms: Date.now() - startedAt,
      }),
    );
    if (!formatsFirst) format();
    this.send(this.player.hook("PostToolBatch", { tool_calls: [call] }));
    yield;
    return { ok, output };
  }
}
