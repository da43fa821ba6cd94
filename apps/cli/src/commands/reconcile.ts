import { endDeadSessions, snapshot } from "@abreast/coord";
import { Access, publish, recordRequests, recordSignals, tidy } from "@abreast/engine";
import { plural } from "@abreast/render";
import { defineCommand } from "citty";
import { openWorkspace } from "../command-line/arguments.ts";
import { rejectionWording } from "../output/explain.ts";
import { print } from "../output/print.ts";

const WAIT_MS = 10_000;

export default defineCommand({
  meta: { name: "reconcile", description: "Record what hooks left behind, end dead sessions, and drain" },
  run() {
    const workspace = openWorkspace();
    const { checkout, store } = workspace;
    const access = new Access(checkout);
    const recordSome = (): number =>
      recordSignals(workspace, access, Date.now() + WAIT_MS) +
      recordRequests(workspace, access, { deadline: Date.now() + WAIT_MS, explain: rejectionWording(checkout) });
    let recorded = 0;
    for (let some = recordSome(); some > 0; some = recordSome()) recorded += some;

    const ended = publish(workspace, (tx) => {
      const ended = endDeadSessions(tx, Number.POSITIVE_INFINITY);
      snapshot(tx, { glance: "all" });
      return ended;
    });
    const { events } = store.drain(Date.now() + WAIT_MS);
    tidy(workspace);
    print(
      `Recorded ${plural(recorded, "signal")}, ended ${plural(ended, "session")}, drained ${plural(events, "event")}.`,
    );
  },
});
