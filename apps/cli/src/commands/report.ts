import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { requireCheckout } from "@abreast/engine";
import { messageOf } from "@abreast/events-v3";
import { parseSince, reportPage, sinceArg } from "@abreast/observe";
import { CliError } from "@abreast/render";
import { defineCommand } from "citty";
import { log, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "report", description: "Write the history as one self-contained HTML page, and print its path" },
  args: {
    out: {
      type: "string",
      valueHint: "file",
      description: "Where to write it, or - for standard output (default: report.html in the state directory)",
    },
    since: sinceArg,
  },
  async run({ args }) {
    const since = parseSince(args.since);
    const checkout = requireCheckout();
    const page = await reportPage(checkout, since, log.warn);
    if (args.out === "-") return print(page.trimEnd());

    // Not in the working tree by default, where the next `git add -A` would take it.
    const path = resolve(args.out ?? join(checkout.stateDir, "report.html"));
    try {
      writeFileSync(path, page, args.out === undefined ? { mode: 0o600 } : {});
    } catch (error) {
      throw new CliError(`Cannot write the report: ${messageOf(error)}`, "Name another file with --out.");
    }
    print(path);
  },
});
