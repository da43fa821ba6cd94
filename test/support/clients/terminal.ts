import { existsSync } from "node:fs";
import { join } from "node:path";
import { spawnOffline, type Workplace } from "./offline.ts";
import type { ScriptedModel, Step } from "./script.ts";

const POLL_MS = 50;
const REPEAT_MS = 1000;
/** It catches a hang. */
const PATIENCE_MS = 40_000;

/** A client's terminal interface, as a person uses it. */
export interface Terminal extends AsyncDisposable {
  /** Waits until the text is on the screen. */
  shows(text: string): Promise<void>;
  /** Waits until it is not. */
  hides(text: string): Promise<void>;
  /** Takes tmux's names for keys. */
  press(...keys: string[]): Promise<void>;
  /** Waits for the dialog that holds the text, and answers it with the key. */
  choose(text: string, key: string): Promise<void>;
  /** Types a line, and sends it once the client has shown it. */
  enter(line: string): Promise<void>;
  /** Sends a prompt, which the model answers with these steps. */
  ask(text: string, steps: Step[]): Promise<void>;
  /** Waits for the turn to end. Gives, for each step, the text that the model had just been sent. */
  answered(): Promise<string[]>;
  /** `ask`, then `answered`. */
  prompt(text: string, steps: Step[]): Promise<string[]>;
}

/** Runs the client under a tmux server of its own. The server is cut off from the network, and all ends with it. */
export async function openTerminal(command: string[], place: Workplace, model: ScriptedModel): Promise<Terminal> {
  const socket = join(model.scratch, "tmux.sock");
  const tmux = [Bun.which("tmux") ?? "tmux", "-u", "-S", socket, "-f", "/dev/null"];
  const tell = (...args: string[]) => Bun.$`${tmux} ${args}`.env(place.env).text();
  const screen = () => tell("capture-pane", "-p", "-J");
  const press = async (...keys: string[]) => void (await tell("send-keys", ...keys));
  const screenWhen = async (what: string, holds: (screen: string) => boolean | Promise<boolean>) => {
    let last = "";
    const look = async () => {
      last = await screen();
      return holds(last);
    };
    await until(look, () => `The screen does not show ${what}:\n${last.replace(/\s+$/gm, "")}`);
  };

  const server = spawnOffline([...tmux, "-D"], place, model.socket);
  await until(
    () => existsSync(socket),
    () => "tmux did not start",
  );
  await tell("set", "-g", "remain-on-exit", "on", ";", "set", "-s", "escape-time", "0");
  await tell("new-session", "-d", "-x", "160", "-y", "80", "-c", place.cwd, "env", ...command);

  const terminal: Terminal = {
    shows: (text) => screenWhen(text, (shown) => shown.includes(text)),
    hides: (text) => screenWhen(`the end of ${text}`, (shown) => !shown.includes(text)),
    press,
    async choose(text, key) {
      await terminal.shows(text);
      // A dialog ignores the keys of its first moments, which were more likely meant for something else.
      let pressedAt = 0;
      await screenWhen(`the end of ${text}`, async (shown) => {
        if (!shown.includes(text)) return true;
        if (Date.now() - pressedAt < REPEAT_MS) return false;
        await press(key);
        pressedAt = Date.now();
        return false;
      });
    },
    async enter(line) {
      const before = (await screen()).split(line).length;
      // Keys that come this fast are taken for a paste anyway, and an Enter among them for a line break.
      await tell("set-buffer", "--", line, ";", "paste-buffer", "-p");
      await screenWhen(line, (shown) => shown.split(line).length > before);
      await press("Enter");
    },
    ask(text, steps) {
      model.play(steps);
      return terminal.enter(text);
    },
    async answered() {
      await screenWhen("the turn's end", (shown) => model.script.isOver && !shown.includes("esc to interrupt"));
      return model.script.finish();
    },
    async prompt(text, steps) {
      await terminal.ask(text, steps);
      return terminal.answered();
    },
    async [Symbol.asyncDispose]() {
      await tell("kill-server");
      await server.exited;
      await model.stop();
    },
  };
  return terminal;
}

export async function until(holds: () => boolean | Promise<boolean>, complaint: () => string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(complaint());
    await Bun.sleep(POLL_MS);
  }
}
