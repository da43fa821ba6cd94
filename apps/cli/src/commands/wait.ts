import { advanceWait, joinAs, type Transaction, type Waiter, type WaitProgress } from "@abreast/coord";
import { cannotWrite, dryRun, leaveRequest, publishAndDrain, submit } from "@abreast/engine";
import { processOf } from "@abreast/events-v3";
import { CliError, quotedFiles, renderWait, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { claimableFiles, openWorkspace, requireCaller, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, outcome, print } from "../output/print.ts";

/** Under the two minutes after which clients kill a shell command. */
const DEFAULT_SECONDS = 100;
const MOST_SECONDS = 24 * 60 * 60;
const POLL_MS = 250;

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
    const waiter: Waiter = {
      session: caller.id,
      files,
      until: Date.now() + seconds * 1000,
      process: processOf(process.pid),
    };

    const look = (tx: Transaction): WaitProgress => {
      joinAs(tx, caller.client, caller.id);
      return advanceWait(tx, waiter);
    };
    // From a sandbox the queue can only be watched. Joining it, leaving it and the claim are requests.
    let onlyWatching = false;
    const request = (outcome?: Exclude<WaitProgress["state"], "waiting">): void =>
      leaveRequest(workspace, {
        client: caller.client,
        session: caller.id,
        request: { command: "wait", ...waiter, outcome },
      });
    const advance = (): WaitProgress => {
      try {
        return onlyWatching ? dryRun(workspace, look) : publishAndDrain(workspace, look);
      } catch (error) {
        if (onlyWatching || !cannotWrite(error)) throw error;
        onlyWatching = true;
        request();
        return advance();
      }
    };

    let progress = advance();
    if (progress.state === "waiting") log.info(renderWait(progress, format));
    for (; progress.state === "waiting"; progress = advance()) await Bun.sleep(POLL_MS);
    const requested =
      onlyWatching &&
      progress.state === "claimed" &&
      submit(workspace, caller, { command: "claim", files, brief: true }).requested;
    if (onlyWatching) request(progress.state);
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
