import { openWorkspace, usageError } from "@abreast/checkout";
import { quotedFiles } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, fileArguments, sessionFlag } from "../arguments.ts";
import { sessionCalled } from "../caller.ts";
import { print } from "../output.ts";
import { outcome, submit } from "../submit.ts";

export default defineCommand({
  meta: { name: "release", description: "Give up claims. The files stay as they are" },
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
    const from = args.from === undefined ? undefined : sessionCalled(workspace.store.read(), args.from).id;
    if (!caller && !from) throw usageError("Say whose claims to release, with --from NAME.", "See agents list.");
    const submitted = submit(workspace, caller, {
      command: "release",
      files: fileArguments(workspace.checkout, args._),
      from,
    });
    const { files } = submitted.value;
    if (files.length === 0) print("Nothing to release.");
    else print(outcome(submitted, `Released ${quotedFiles(files)}.`, `the release of ${quotedFiles(files)}`));
  },
});
