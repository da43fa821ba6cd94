import { type Board, clock, oneLine, renderIncident, renderSessionLines } from "@abreast/render";
import { printLines } from "../history/stream.ts";

/** The board for a pipe: everything once, and from then on a line for each change. */
export class Feed {
  private last: Pick<Board, "sessions" | "incidents"> = { sessions: [], incidents: [] };

  async show(board: Board): Promise<void> {
    const [before, after] = [renderSessionLines(this.last.sessions), renderSessionLines(board.sessions)];
    const incidents = board.incidents.filter((incident) => !this.last.incidents.includes(incident));
    const changed = [...after].flatMap(([id, line]) => (before.get(id) === line ? [] : [line]));
    const ended = this.last.sessions.flatMap(({ id, label }) => (after.has(id) ? [] : [`${oneLine(label)}  ended`]));
    const { time } = clock(board.now);
    this.last = board;
    await printLines([...incidents.map(renderIncident), ...[...changed, ...ended].map((line) => `${time}  ${line}`)]);
  }
}
