import type { News } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { renderNotices } from "./notices.ts";
import { renderIntro, renderReminder } from "./ritual.ts";
import { renderTable } from "./table.ts";

/** Clients cut or drop a longer context. */
const MOST_CHARACTERS = 8000;

interface Reader {
  label: string;
  format: CommandFormat;
  wantsBox: boolean;
}

/**
 * All that a hook tells the model, and the notices among it. Notices that do not fit wait for the next hook.
 * `asides` are about this very call, and come first.
 */
export function renderContext(news: News, asides: string[], reader: Reader): { text: string; told: string[] } {
  const lines: string[] = [];
  const room = (): number => lines.reduce((left, line) => left - line.length - 1, MOST_CHARACTERS);
  const reminder = news.reminder ? renderReminder(reader.format, reader.wantsBox) : "";

  for (const aside of asides) if (aside.length <= room() - MOST_CHARACTERS / 4) lines.push(aside);
  if (news.intro) lines.push(renderIntro(reader.label, reader.format));
  const table = news.table ? renderTable(news.table.peers, room() - reminder.length - 1) : "";
  lines.push(...[table, reminder].filter(Boolean));

  const told: string[] = [];
  for (const { text, ids } of renderNotices(news.notices, reader.format)) {
    // One that could never fit is cut, or it would hold up all the others for good.
    const line = text.slice(0, MOST_CHARACTERS).toWellFormed();
    if (line.length > room()) break;
    lines.push(line);
    told.push(...ids);
  }
  return { text: lines.join("\n"), told };
}
