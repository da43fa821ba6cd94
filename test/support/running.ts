import type { Subprocess } from "bun";
import type { Folder } from "./machine.ts";

/** A command that goes on until it is stopped. Declare it with `await using`, so that it cannot outlive its test. */
export class Running implements AsyncDisposable {
  /** Its standard output and standard error so far. */
  output = "";
  readonly child: Subprocess;

  constructor(
    folder: Folder,
    command: string[],
    { env = {} as Record<string, string>, terminal = undefined as { cols: number; rows: number } | undefined } = {},
  ) {
    const options = { cwd: folder.path, env: { ...folder.machine.env, ...env } };
    const decoder = new TextDecoder();
    const hear = (bytes: Uint8Array): void => {
      this.output += decoder.decode(bytes, { stream: true });
    };
    if (terminal) {
      this.child = Bun.spawn(command, { ...options, terminal: { ...terminal, data: (_, bytes) => hear(bytes) } });
    } else {
      const child = Bun.spawn(command, { ...options, stderr: "pipe" });
      for (const stream of [child.stdout, child.stderr]) stream.pipeTo(new WritableStream({ write: hear }));
      this.child = child;
    }
  }

  async shows(text: string): Promise<void> {
    await this.until(() => this.output.includes(text));
  }

  /** Fails once the command has ended and its last output has had time to arrive. */
  async until(isSo: () => boolean): Promise<void> {
    for (let looksAfterEnd = 0; !isSo(); await Bun.sleep(20)) {
      if (this.child.exitCode !== null || this.child.signalCode !== null) looksAfterEnd += 1;
      if (looksAfterEnd > 100) throw new Error(`The command ended, having printed:\n${this.output}`);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill();
    await this.child.exited;
    this.child.terminal?.close();
  }
}
