import { dlopen } from "bun:ffi";
import { closeSync, ftruncateSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setGitDeadline } from "@abreast/git";
import { runHook } from "../../apps/cli/src/hook/run.ts";
import { main } from "../../apps/cli/src/main.ts";

const { dup, dup2 } = dlopen(process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
  dup: { args: ["i32"], returns: "i32" },
  dup2: { args: ["i32", "i32"], returns: "i32" },
}).symbols;

/**
 * Runs the two executables' entry points in this process, which spares each a runtime's start. Their standard streams
 * are files from now on, so they run exactly as they do for a user. `report` is the real standard output.
 */
export class Program {
  readonly report = dup(1);
  private readonly paths: string[];

  constructor(folder: string) {
    this.paths = ["stdin", "stdout", "stderr"].map((name) => join(folder, name));
    for (const stream of [1, 2]) dup2(openSync(this.paths[stream], "a"), stream);
    process.stdout.setMaxListeners(0);
  }

  async agents(args: string[], session?: string) {
    if (session) process.env.CLAUDE_CODE_SESSION_ID = session;
    await main(args);
    delete process.env.CLAUDE_CODE_SESSION_ID;
    return this.result();
  }

  hook(payload: object) {
    writeFileSync(this.paths[0], JSON.stringify(payload));
    const stdin = openSync(this.paths[0], "r");
    dup2(stdin, 0);
    closeSync(stdin);
    runHook("claude-code");
    setGitDeadline(Date.now() + 600_000);
    return this.result();
  }

  private result() {
    const [stdout, stderr] = [1, 2].map((stream) => readFileSync(this.paths[stream], "utf8"));
    for (const stream of [1, 2]) ftruncateSync(stream);
    const code = Number(process.exitCode ?? 0);
    process.exitCode = 0;
    return { code, stdout, stderr };
  }
}
