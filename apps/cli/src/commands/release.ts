import { authorCalled, submit } from "@abreast/engine";
import { quotedFiles, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, fileArguments, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { outcome, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "release", description: "End reservations, and let peers change your lines. They stay yours" },
  args: {
    paths: { type: "positional", required: false, description: "The files. By default, all of the session's" },
    from: {
      type: "string",
      valueHint: "name",
      description: "Release another's claims. A session may only a stale one's",
    },
    ...sessionFlag,
  },
  run({ args }) {
    const workspace = openWorkspace();
    const caller = callerOf(workspace, args.session);
    const from = args.from === undefined ? undefined : authorCalled(workspace, caller, args.from);
    const submitted = submit(workspace, caller, {
      command: "release",
      files: fileArguments(workspace, args._),
      from,
    });
    const files = submitted.value;
    if (files.length === 0 && !caller && !from)
      throw usageError("You have reserved nothing. Say whose files to release, with --from NAME.", "See agents list.");
    if (files.length === 0) print("Nothing to release.");
    else print(outcome(submitted, `Released ${quotedFiles(files)}.`, `the release of ${quotedFiles(files)}`));
  },
});
