import type { News } from "@abreast/coord";
import { renderNotices } from "./notices.ts";
import { renderIntro, renderReminder } from "./ritual.ts";
import { renderTable } from "./table.ts";
import type { Voice } from "./voice.ts";

/** Clients cut or drop a longer context. */
const MOST_CHARACTERS = 8000;

/** The table and the remarks each leave room for the longest message. */
const MOST_IN_TABLE = 3400;
const MOST_IN_REMARKS = 3000;

/** All that a hook tells the model, and the notices among it. Those that do not fit wait for the next hook. */
export function renderContext(
  news: News,
  label: string,
  remarks: string[],
  voice: Voice,
): { text: string; told: string[] } {
  const parts = [
    remarks.join("\n").slice(0, MOST_IN_REMARKS).toWellFormed(),
    news.intro && renderIntro(label),
    news.table && renderTable(news.table.peers, MOST_IN_TABLE),
    news.reminder && renderReminder(voice),
  ].filter(Boolean);

  let text = parts.join("\n");
  const told: string[] = [];
  for (const notice of renderNotices(news.notices, voice)) {
    const line = notice.text.slice(0, MOST_CHARACTERS).toWellFormed();
    const longer = text ? `${text}\n${line}` : line;
    if (longer.length > MOST_CHARACTERS) break;
    text = longer;
    told.push(...notice.ids);
  }
  return { text, told };
}
