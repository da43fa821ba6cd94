import type { Workspace } from "@abreast/engine";
import { type Board, clock, oneLine, otherWorkLines, renderIncident, renderSessionLines } from "@abreast/render";
import { printLines } from "../print-lines.ts";
import { BoardSource } from "./board.ts";
import { TerminalDisplay } from "./terminal.ts";

const REFRESH_MS = 500;

interface Display {
  show(board: Board): Promise<void> | void;
}

/** Shows the checkout's sessions on standard output until the process is ended. */
export async function watch(workspace: Workspace, style: { fullScreen: boolean; colour: boolean }): Promise<never> {
  const source = new BoardSource(workspace);
  if (!style.fullScreen) return follow(source, new PlainDisplay());
  const terminal = new TerminalDisplay(style.colour);
  try {
    return await follow(source, terminal);
  } finally {
    // Before the error is printed, which would otherwise vanish with the alternate screen.
    terminal.close();
  }
}

async function follow(source: BoardSource, display: Display): Promise<never> {
  for (;;) {
    await display.show(source.board());
    await Bun.sleep(REFRESH_MS);
  }
}

/** The board for a pipe: everything once, and from then on a line for each change. */
class PlainDisplay {
  private last: Pick<Board, "sessions" | "incidents"> = { sessions: [], incidents: [] };
  private lastOther: string[] = [];

  async show(board: Board): Promise<void> {
    const [before, after] = [renderSessionLines(this.last.sessions), renderSessionLines(board.sessions)];
    const incidents = board.incidents.filter((incident) => !this.last.incidents.includes(incident));
    const changed = [...after].flatMap(([id, line]) => (before.get(id) === line ? [] : [line]));
    const ended = this.last.sessions.flatMap(({ instance_id: id, label }) =>
      after.has(id) ? [] : [`${oneLine(label)}  ended`],
    );
    const { time } = clock(board.now);
    const other = otherWorkLines(board.other);
    const news = [...changed, ...ended, ...other.filter((line) => !this.lastOther.includes(line))];
    this.last = board;
    this.lastOther = other;
    await printLines([...incidents.map(renderIncident), ...news.map((line) => `${time}  ${line}`)]);
  }
}
