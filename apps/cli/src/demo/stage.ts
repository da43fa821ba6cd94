import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PACKAGE_ROOT } from "@abreast/install/origin";
import { CliError } from "@abreast/render";
import * as v from "valibot";

const CLI = process.env.ABREAST_BUILD ? process.execPath : join(PACKAGE_ROOT, "apps/cli/bin/agents.ts");

interface RunOptions {
  input?: string;
  env?: Record<string, string>;
}

/** A scratch repository with a home of its own, so that the demo touches nothing of the user's. */
export class Stage {
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "abreast-demo-")));
  readonly repo = join(this.root, "shop");
  private readonly bin = join(this.root, "bin");

  constructor(
    private readonly print: (text: string) => void,
    private readonly colour: boolean,
  ) {}

  /** Commits the files, wires the repository for Claude Code, and gives the wired command. */
  set(files: Record<string, string>): string {
    mkdirSync(this.bin);
    symlinkSync(CLI, join(this.bin, "agents"));
    if (!process.env.ABREAST_BUILD) symlinkSync(process.execPath, join(this.bin, "bun"));
    writeFileSync(join(this.root, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.com\n");
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.run("git init -q -b main && git add -A && git commit -qm Start && agents init claude-code");
    this.run("git init -q --bare -b main ../remote && git remote add origin ../remote && git push -qu origin main");
    const entry = v.object({ hooks: v.tuple([v.object({ command: v.string() })]) });
    const settings = v.pipe(v.string(), v.parseJson(), v.object({ hooks: v.object({ PreToolUse: v.tuple([entry]) }) }));
    const wired = v.parse(settings, this.read(".claude/settings.local.json"));
    return wired.hooks.PreToolUse[0].hooks[0].command;
  }

  read(path: string): string {
    return readFileSync(join(this.repo, path), "utf8");
  }

  write(path: string, content: string): void {
    mkdirSync(dirname(join(this.repo, path)), { recursive: true });
    writeFileSync(join(this.repo, path), content);
  }

  /** As `attempt`, for a command that has to succeed. Gives what it printed. */
  run(command: string, options?: RunOptions): string {
    const { code, stdout, stderr } = this.attempt(command, options);
    if (code !== 0) throw new CliError(`The demo could not run \`${command}\`: ${stderr}`);
    return stdout;
  }

  attempt(command: string, { input = "", env }: RunOptions = {}): { code: number; stdout: string; stderr: string } {
    const { exitCode, stdout, stderr } = Bun.spawnSync(["/bin/sh", "-c", command], {
      cwd: this.repo,
      env: { HOME: this.root, PATH: `${this.bin}:${process.env.PATH}`, GIT_CONFIG_NOSYSTEM: "1", ...env },
      stdin: Buffer.from(input),
    });
    return { code: exitCode, stdout: stdout.toString().trimEnd(), stderr: stderr.toString().trim() };
  }

  /** Commits a change to a branch of the remote, from another clone. */
  review(branch: string, path: string, change: (text: string) => string): void {
    this.run(`git clone -q -b ${branch} ../remote ../review`);
    this.write(`../review/${path}`, change(this.read(`../review/${path}`)));
    this.run('cd ../review && git commit -qam "Apply a suggestion" && git push -q');
  }

  /** A command of the person's, with what it printed. */
  type(command: string): void {
    this.action("you", `run: ${command}`);
    this.aside("output", this.run(command));
  }

  scene(title: string): void {
    this.print(`\n${this.paint("1", title)}`);
  }

  action(who: string, what: string): void {
    this.print(`  ${this.paint("36", who)} ${what}`);
  }

  /** Shows what a session was told, or what a command printed. */
  aside(kind: "told" | "refused" | "bounced" | "output", text: string): void {
    const colour = { told: "32", refused: "31", bounced: "33", output: "0" }[kind];
    const tag = kind === "output" ? "" : kind;
    const lines = Bun.wrapAnsi(text, (process.stdout.columns ?? 120) - 13, { trim: false }).split("\n");
    for (const [at, line] of lines.entries())
      this.print(`    ${this.paint(colour, (at === 0 ? tag : "").padEnd(7))}  ${line.trimEnd()}`);
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }

  private paint(code: string, text: string): string {
    return this.colour ? `\x1b[${code}m${text}\x1b[0m` : text;
  }
}
