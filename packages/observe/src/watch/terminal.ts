import { constants } from "node:os";
import { type Board, renderBoard } from "@abreast/render";

// The alternate screen, no cursor, and no wrapping: a terminal may find a character wider than we do.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const CTRL_C = "\x03";
const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The whole terminal, from now until it is closed or the process ends. */
export class TerminalDisplay {
  private board: Board | undefined;
  private drawn = "";
  private readonly restore = (): void => this.close();

  constructor(private readonly colour: boolean) {
    process.on("exit", this.restore);
    for (const signal of ENDING_SIGNALS) process.on(signal, () => process.exit(128 + constants.signals[signal]));
    process.stdout.on("resize", () => {
      this.drawn = "";
      if (this.board) this.show(this.board);
    });
    if (process.stdin.isTTY) {
      process.stdin.setRawMode(true).on("data", (keys) => {
        if (keys.includes("q") || keys.includes(CTRL_C)) process.exit();
      });
    }
    process.stdout.write(ENTER);
  }

  show(board: Board): void {
    // A terminal that was never given a size reports zero.
    const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const lines = renderBoard(board, { ...size, colour: this.colour });
    const frame = Array.from({ length: size.rows }, (_, row) => `\x1b[${row + 1};1H\x1b[K${lines[row] ?? ""}`).join("");
    if (frame !== this.drawn) process.stdout.write(frame);
    this.board = board;
    this.drawn = frame;
  }

  close(): void {
    process.off("exit", this.restore);
    if (process.stdin.isTTY) process.stdin.setRawMode(false).pause();
    process.stdout.write(LEAVE);
  }
}
