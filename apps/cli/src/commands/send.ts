import { sessionsCalled } from "@abreast/coord";
import { type Address, sendMessage, type Workspace } from "@abreast/engine";
import { oneLine } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, checkedText, fileArgument, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { sessionCalled } from "../command-line/caller.ts";
import { log, outcome, print } from "../output/print.ts";

const MOST_IN_MESSAGE = 2000;

export default defineCommand({
  meta: { name: "send", description: "Send a message to a peer, or to whoever wrote a line" },
  args: {
    to: { type: "positional", required: true, description: "The peer's name, or PATH:LINE for that line's author" },
    text: { type: "positional", description: `The message, in ${MOST_IN_MESSAGE} characters at most` },
    ...sessionFlag,
  },
  run({ args }) {
    const text = checkedText(args._.slice(1).join(" "), "message", MOST_IN_MESSAGE);
    const workspace = openWorkspace();
    for (const sent of sendMessage(workspace, callerOf(workspace, args.session), addressOf(workspace, args.to), text)) {
      const label = oneLine(sent.label);
      print(outcome(sent, `Sent to ${label}.`, `a message to ${label}`));
      if (sent.isIdle) log.info(`${label} is idle, and will not read it until its next prompt.`);
    }
  },
});

/** An instance id has a colon too, so a session comes first. */
function addressOf(workspace: Workspace, word: string): Address {
  const view = workspace.store.read();
  const [, path, line] = /^(.+?):(\d+)(?::\d+)?$/s.exec(word) ?? [];
  if (path === undefined || sessionsCalled(view, word).length > 0) return { session: sessionCalled(view, word).id };
  return { file: fileArgument(workspace, path), line: Number(line) };
}
