import { openStore, requireCheckout } from "@abreast/checkout";
import type { Event } from "@abreast/events-v3";
import {
  type Filter,
  fileFilter,
  parseSince,
  printLines,
  prologue,
  sessionFilter,
  sinceArg,
  Tail,
  typeFilter,
  withProgress,
} from "@abreast/observe";
import { renderLogLine } from "@abreast/render";
import { defineCommand } from "citty";

export default defineCommand({
  meta: { name: "log", description: "Show the ledger, oldest event first" },
  args: {
    json: { type: "boolean", description: "Print each event as one line of JSON" },
    pending: { type: "boolean", description: "Go on into the events that are not drained yet" },
    session: { type: "string", valueHint: "name", description: "Only this session's events, by name or id" },
    type: { type: "string", description: "Only events of this type (tool.completed) or prefix (tool)" },
    file: { type: "string", valueHint: "path", description: "Only events about this file or directory" },
    since: sinceArg,
    follow: { type: "boolean", description: "Keep printing events as they happen, drained or not" },
  },
  async run({ args }) {
    const since = parseSince(args.since);
    const checkout = requireCheckout();
    const history = (): Iterable<Event> => withProgress(openStore(checkout).events({ pending: true }));

    const filters: Filter[] = [];
    // First, since it must see a request even when only the result is to be shown.
    if (args.file !== undefined) filters.push(fileFilter(args.file, checkout));
    if (args.type !== undefined) filters.push(typeFilter(args.type, history()));
    if (args.session !== undefined) filters.push(sessionFilter(args.session, history()));
    if (since !== undefined) filters.push((event) => Date.parse(event.time) >= since);

    const { from, roster } = prologue(checkout, since);
    const tail = new Tail(checkout, { pending: Boolean(args.pending || args.follow), since: from });
    function* lines(): Generator<string> {
      for (const event of tail.read()) {
        roster.learn(event);
        if (!filters.every((accepts) => accepts(event))) continue;
        yield args.json ? JSON.stringify(event) : renderLogLine(event, roster.label);
      }
    }

    await printLines(lines());
    while (args.follow) {
      await tail.more();
      await printLines(lines());
    }
  },
});
