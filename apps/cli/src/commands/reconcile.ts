import { reconcile } from "@abreast/engine";
import { plural } from "@abreast/render";
import { defineCommand } from "citty";
import { openWorkspace } from "../command-line/arguments.ts";
import { rejectionWording } from "../output/explain.ts";
import { print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "reconcile", description: "Record what hooks left behind, end dead sessions, and drain" },
  run() {
    const workspace = openWorkspace();
    const { recorded, ended, events } = reconcile(workspace, rejectionWording(workspace.checkout));
    print(
      `Recorded ${plural(recorded, "signal")}, ended ${plural(ended, "session")}, drained ${plural(events, "event")}.`,
    );
  },
});
