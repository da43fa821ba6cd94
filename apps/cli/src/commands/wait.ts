import { waitForFiles } from "@abreast/engine";
import { CliError, quotedFiles, renderWait, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { claimableFiles, openWorkspace, requireCaller, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, outcome, print } from "../output/print.ts";

/** Under the two minutes after which clients kill a shell command. */
const DEFAULT_SECONDS = 100;
const MOST_SECONDS = 24 * 60 * 60;

export default defineCommand({
  meta: {
    name: "wait",
    description: "Wait until you could change any line of these files, and claim them for that edit",
  },
  args: {
    paths: { type: "positional", description: "One or more files" },
    timeout: { type: "string", valueHint: "seconds", default: `${DEFAULT_SECONDS}`, description: "When to give up" },
    ...sessionFlag,
  },
  async run({ args }) {
    const seconds = /^\d+(\.\d+)?$/.test(args.timeout) ? Number(args.timeout) : Number.NaN;
    if (!(seconds <= MOST_SECONDS)) throw usageError(`--timeout takes a number of seconds, up to ${MOST_SECONDS}.`);
    const workspace = openWorkspace();
    const caller = requireCaller(workspace, args.session);
    const files = claimableFiles(workspace, args._);
    const format = commandFormatFor(workspace.checkout, process.cwd());
    const { value: progress, requested } = await waitForFiles(workspace, caller, {
      files,
      timeoutMs: seconds * 1000,
      onWait: (progress) => log.info(renderWait(progress, format)),
    });
    if (progress.state !== "claimed") throw new CliError(renderWait(progress, format));

    print(
      outcome(
        { requested },
        `Claimed ${quotedFiles(files)}. Re-read before editing.`,
        `a claim on ${quotedFiles(files)}`,
      ),
    );
  },
});
