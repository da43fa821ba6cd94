import { type FileRef, fileKey, isWrite, whereaboutsOf } from "@abreast/coord";
import { dryRun, type Workspace } from "@abreast/engine";
import type { Event } from "@abreast/events-v3";
import { renderWho } from "@abreast/render";
import { defineCommand } from "citty";
import { atMost, fileArgument, openWorkspace } from "../command-line/arguments.ts";
import { print, printJson } from "../output/print.ts";

const HOUR_MS = 60 * 60 * 1000;

export default defineCommand({
  meta: { name: "who", description: "Say who wrote which uncommitted lines of a file" },
  args: {
    path: { type: "positional", required: true, description: "The file" },
    json: { type: "boolean", description: "Print JSON" },
  },
  run({ args }) {
    atMost(1, args._);
    const workspace = openWorkspace();
    const file = fileArgument(workspace, args.path);
    const touch = lastTouch(workspace, file);
    const found = dryRun(workspace, (tx) => whereaboutsOf(tx, file, touch));
    if (args.json) printJson(found);
    else print(renderWho(found, Date.now()));
  },
});

/** It looks at the last hour first, then ever further back, so that a recent answer does not cost all of history. */
function lastTouch({ store }: Workspace, file: FileRef): Event | undefined {
  for (const hours of [1, 48, Number.POSITIVE_INFINITY]) {
    let last: Event | undefined;
    for (const event of store.events({ pending: true, since: Math.max(0, Date.now() - hours * HOUR_MS) })) {
      if (isWrite(event) && fileKey(event) === fileKey(file)) last = event;
    }
    if (last) return last;
  }
  return undefined;
}
