import { openWorkspace } from "@abreast/checkout";
import { Feed, Observer, Screen } from "@abreast/observe";
import type { Board } from "@abreast/render";
import { defineCommand } from "citty";

const REFRESH_MS = 500;

export default defineCommand({
  meta: { name: "watch", description: "Follow the sessions live, with recent refusals and messages; q quits" },
  async run() {
    const observer = new Observer(openWorkspace());
    if (!process.stdout.isTTY || process.env.TERM === "dumb") return follow(observer, new Feed());
    const screen = new Screen();
    try {
      await follow(observer, screen);
    } finally {
      // Before the error is printed, which the alternate screen would take away with it.
      screen.close();
    }
  },
});

async function follow(observer: Observer, display: { show(board: Board): Promise<void> | void }): Promise<never> {
  for (;;) {
    await display.show(observer.board());
    await Bun.sleep(REFRESH_MS);
  }
}
