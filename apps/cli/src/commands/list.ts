import { overviewOf, projection, type Summary, summariesOf, summaryOf, type View } from "@abreast/coord";
import { currentState, type Workspace } from "@abreast/engine";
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

/** The view forgets ended sessions, so each is caught in a replay as it ends. */
function withForgotten({ store }: Workspace, known: Summary[]): Summary[] {
  const view: View = projection.initial();
  const summaries = new Map<string, Summary>();
  for (const event of store.events({ pending: true })) {
    const session = view.sessions[event.instance_id];
    projection.apply(view, event);
    if (event.type === "session.ended" && session) summaries.set(session.id, summaryOf(session, false));
  }
  for (const summary of known) summaries.set(summary.instance_id, summary);
  return [...summaries.values()].sort((a, b) => a.started_at.localeCompare(b.started_at));
}
