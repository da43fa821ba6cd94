import { submit } from "@abreast/engine";
import { quotedFiles } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, claimableFiles, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { outcome, print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "claim", description: "Reserve whole files, so that nobody else edits them: all of them or none" },
  args: { paths: { type: "positional", description: "One or more files, which need not exist yet" }, ...sessionFlag },
  run({ args }) {
    const workspace = openWorkspace();
    const caller = callerOf(workspace, args.session);
    const files = claimableFiles(workspace, args._);
    const submitted = submit(workspace, caller, { command: "claim", files });
    print(outcome(submitted, `Claimed ${quotedFiles(files)}.`, `a claim on ${quotedFiles(files)}`));
  },
});
