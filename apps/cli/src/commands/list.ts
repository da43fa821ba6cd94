import { overviewOf, summariesOf } from "@abreast/coord";
import { currentState, withForgotten } from "@abreast/engine";
import { branchesAsJson, renderList } from "@abreast/render";
import { defineCommand } from "citty";
import { openWorkspace } from "../command-line/arguments.ts";
import { print, printJson } from "../output/print.ts";

export default defineCommand({
  meta: { name: "list", description: "List the sessions that have not ended, and everyone's uncommitted work" },
  args: {
    all: { type: "boolean", description: "Add the ended ones. This reads the whole ledger" },
    json: { type: "boolean", description: "Print JSON" },
  },
  run({ args }) {
    const workspace = openWorkspace();
    const { tx, branches } = currentState(workspace);
    const overview = { ...overviewOf(tx), branches: branchesAsJson(branches) };
    const sessions = args.all ? withForgotten(workspace, summariesOf(tx)) : overview.peers;
    if (args.json) printJson(sessions);
    else print(renderList(sessions, args.all ? { ...overview, left_behind: [] } : overview, process.stdout.columns));
  },
});
