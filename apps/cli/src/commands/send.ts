import { labelOf } from "@abreast/coord";
import { submit } from "@abreast/engine";
import { oneLine } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, checkedText, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { sessionCalled } from "../command-line/caller.ts";
import { log, outcome, print } from "../output/print.ts";

const MOST_IN_MESSAGE = 2000;

export default defineCommand({
  meta: { name: "send", description: "Send a peer a message, which it gets at its next hook" },
  args: {
    name: { type: "positional", required: true, description: "The peer's name or instance id" },
    text: { type: "positional", description: `The message, in ${MOST_IN_MESSAGE} characters at most` },
    ...sessionFlag,
  },
  run({ args }) {
    const text = checkedText(args._.slice(1).join(" "), "message", MOST_IN_MESSAGE);
    const workspace = openWorkspace();
    const view = workspace.store.read();
    const peer = sessionCalled(view, args.name);
    const label = oneLine(labelOf(view, peer.id));
    const submitted = submit(workspace, callerOf(workspace, args.session), { command: "send", to: peer.id, text });
    print(outcome(submitted, `Sent to ${label}.`, `a message to ${label}`));
    if (peer.activity === "idle") log.info(`${label} is idle, and will read it with its next prompt.`);
  },
});
