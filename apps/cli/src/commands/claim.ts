import { openWorkspace } from "@abreast/checkout";
import { quotedFiles, renderRemark } from "@abreast/render";
import { defineCommand } from "citty";
import { claimableFiles, requireCaller, sessionFlag } from "../arguments.ts";
import { log, print } from "../output.ts";
import { outcome, submit } from "../submit.ts";

export default defineCommand({
  meta: { name: "claim", description: "Reserve files before editing them: all of them or none" },
  args: { paths: { type: "positional", description: "One or more files, which need not exist yet" }, ...sessionFlag },
  run({ args }) {
    const workspace = openWorkspace();
    const caller = requireCaller(workspace, args.session);
    const files = claimableFiles(workspace.checkout, args._);
    const submitted = submit(workspace, caller, { command: "claim", files });
    for (const conflict of submitted.value.takenFrom) log.info(renderRemark({ kind: "took_over", conflict }));
    print(outcome(submitted, `Claimed ${quotedFiles(files)}.`, `a claim on ${quotedFiles(files)}`));
  },
});
