import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** What the model does next: run a command, write a whole file, call a tool by name, or reply and end its turn. */
export type Move = { run: string } | { write: string; content: string } | ToolCall | { say: string };
export type ToolCall = { tool: string; input: object | string };

/** A function is given the text that the model was just sent. The client waits while it runs. */
export type Step = Move | ((sent: string) => Move | Promise<Move>);

/** One turn of a scripted model. */
export class Script {
  /** For each request, the text that was new to the model: the prompt, a tool's result, what hooks added. */
  readonly sent: string[] = [];
  readonly #steps: readonly Step[];
  #failure: unknown;

  constructor(steps: readonly Step[]) {
    this.#steps = steps;
  }

  async next(sent: string): Promise<Move> {
    const step = this.#steps[this.sent.length];
    this.sent.push(sent);
    try {
      if (!step) throw new Error(`The script has ended, and the model was sent:\n${sent}`);
      return typeof step === "function" ? await step(sent) : step;
    } catch (error) {
      // The client would retry a failed request. The turn is ended in its place, and `finish` throws.
      this.#failure ??= error;
      return { say: "The script failed." };
    }
  }

  get isOver(): boolean {
    return this.#failure !== undefined || this.sent.length >= this.#steps.length;
  }

  /** Throws unless the client asked for every step and no more. */
  finish(): string[] {
    if (this.#failure) throw this.#failure;
    if (this.sent.length < this.#steps.length) {
      throw new Error(`The turn ended after ${this.sent.length} of ${this.#steps.length} steps:\n${this.sent.at(-1)}`);
    }
    return this.sent;
  }
}

/** Some APIs name their events, and some do not. */
export type StreamEvent = { type?: string; [field: string]: unknown };

/** Serves one endpoint of a model's API on a Unix socket, in a scratch folder that the client may use too. */
export function serveModel(endpoint: string, answer: (body: unknown) => Promise<StreamEvent[]>) {
  const scratch = mkdtempSync(join(tmpdir(), "abreast-client-"));
  const socket = join(scratch, "model.sock");
  const server = Bun.serve({
    unix: socket,
    async fetch(request, server) {
      if (new URL(request.url).pathname !== endpoint) return new Response("Not scripted", { status: 404 });
      server.timeout(request, 0);
      const events = await answer(await request.json());
      const stream = events
        .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`)
        .join("");
      return new Response(stream, { headers: { "content-type": "text/event-stream" } });
    },
  });
  return {
    scratch,
    socket,
    async stop(): Promise<void> {
      await server.stop(true);
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

export type ScriptedModel = ReturnType<typeof serveScripts>;

/** A model that plays one script after another. */
export function serveScripts(endpoint: string, answer: (body: unknown, script: Script) => Promise<StreamEvent[]>) {
  const model = {
    ...serveModel(endpoint, (body) => answer(body, model.script)),
    script: new Script([]),
    play(steps: readonly Step[]): void {
      model.script = new Script(steps);
    },
  };
  return model;
}

/** All the text in a message's content, which both APIs nest to any depth. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).join("\n");
  if (typeof content !== "object" || content === null) return "";
  return textOf(Reflect.get(content, "text") ?? Reflect.get(content, "content") ?? Reflect.get(content, "output"));
}
