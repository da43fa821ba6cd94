import { requireCheckout } from "@abreast/engine";
import { parseSince, printLog, sinceArg } from "@abreast/observe";
import { defineCommand } from "citty";
import { log } from "../output/print.ts";

export default defineCommand({
  meta: { name: "log", description: "Show what happened, oldest event first" },
  args: {
    json: { type: "boolean", description: "Print each event as one line of JSON" },
    all: { type: "boolean", description: "Show bookkeeping too, as --json and --type always do" },
    pending: { type: "boolean", description: "Go on into the events that are not drained yet" },
    session: { type: "string", valueHint: "name", description: "Only this session's events, by name or id" },
    type: { type: "string", description: "Only events of this type (tool.completed) or prefix (tool)" },
    file: { type: "string", valueHint: "path", description: "Only events about this file or directory" },
    since: sinceArg,
    follow: { type: "boolean", description: "Keep printing events as they happen, drained or not" },
  },
  run({ args }) {
    const since = parseSince(args.since);
    return printLog(requireCheckout(), { ...args, since }, log.warn);
  },
});
