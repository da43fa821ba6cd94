import { openStore } from "@abreast/engine";
import type { Diagnostic, Event } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { renderLogLine } from "@abreast/render";
import { withProgress } from "../history/progress.ts";
import { damageWarning, LedgerReader, type Warn } from "../history/reader.ts";
import { replayStart } from "../history/roster.ts";
import { printLines } from "../print-lines.ts";
import { type Filter, fileFilter, isBookkeeping, sessionFilter, typeFilter } from "./filters.ts";

/** The flags of `agents log`. `since` is in epoch milliseconds. */
interface LogOptions {
  json?: boolean;
  all?: boolean;
  pending?: boolean;
  follow?: boolean;
  session?: string;
  type?: string;
  file?: string;
  since?: number;
}

export async function printLog(checkout: Checkout, options: LogOptions, warn: Warn): Promise<void> {
  const filters = filtersFor(checkout, options);
  const { from, roster } = replayStart(checkout, options.since);
  const onDamage = (found: Diagnostic): void => warn(damageWarning(found));
  const pending = Boolean(options.pending || options.follow);
  const reader = new LedgerReader(checkout, { pending, since: from, onDamage });
  function* lines(): Generator<string> {
    for (const event of reader.read()) {
      roster.learn(event);
      if (!filters.every((accepts) => accepts(event))) continue;
      yield options.json ? JSON.stringify(event) : renderLogLine(event, roster.label);
    }
  }

  await printLines(lines());
  while (options.follow) {
    await reader.more();
    await printLines(lines());
  }
}

function filtersFor(checkout: Checkout, { file, type, session, since, json, all }: LogOptions): Filter[] {
  const history = (): Iterable<Event> => withProgress(openStore(checkout).events({ pending: true }));
  const filters: Filter[] = [];
  // First, since it must see a request even when only the result is to be shown.
  if (file !== undefined) filters.push(fileFilter(file, checkout));
  if (type !== undefined) filters.push(typeFilter(type, history()));
  else if (!json && !all) filters.push((event) => !isBookkeeping(event));
  if (session !== undefined) filters.push(sessionFilter(session, history()));
  if (since !== undefined) filters.push((event) => Date.parse(event.time) >= since);
  return filters;
}
