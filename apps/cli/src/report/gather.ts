import { basename } from "node:path";
import type { Diagnostic } from "@abreast/events-v3";
import { type Incident, incidentOf, type Report } from "@abreast/render";
import type { Checkout } from "../checkout/locate.ts";
import { Progress } from "../history/progress.ts";
import { Roster } from "../history/roster.ts";
import { Tail, warnOfDamage } from "../history/tail.ts";
import { type Work, WorkTracker } from "../history/work.ts";
import { Lanes } from "./lanes.ts";
import { ContestTally, ToolTally } from "./tallies.ts";

/** Reads from the ledger's beginning whatever `since` is, for the names, tasks and turns that reach past it. */
export function gatherReport(checkout: Checkout, since = 0): Report {
  const roster = new Roster();
  const tracker = new WorkTracker();
  const lanes = new Lanes(roster, since);
  const tools = new ToolTally();
  const contests = new ContestTally();
  const objections: Incident[] = [];
  const damage: Diagnostic[] = [];
  const progress = new Progress();
  const period = { from: Number.POSITIVE_INFINITY, to: 0 };
  let events = 0;

  const addWork = (work: Work): void => {
    lanes.add(work);
    if (work.kind === "call" && (work.ending?.at ?? work.start) >= since) tools.add(work);
  };

  for (const event of new Tail(checkout, { pending: true, onDamage: (found) => damage.push(found) }).read()) {
    progress.show(() => `Reading the ledger, at ${event.time.slice(0, 10)}`);
    const at = Date.parse(event.time);
    roster.learn(event);
    lanes.learn(event, at);
    const finished = tracker.learn(event);
    if (finished) addWork(finished);
    if (at < since) continue;

    events += 1;
    period.from = Math.min(period.from, at);
    period.to = Math.max(period.to, at);
    contests.learn(event);
    if (event.type === "guard.objected") objections.push(incidentOf(event, roster.label));
  }
  tracker.open.forEach(addWork);
  progress.clear();
  damage.forEach(warnOfDamage);

  return {
    project: basename(checkout.mainRoot),
    madeAt: Date.now(),
    events,
    damaged: damage.length > 0,
    timeline: { ...period, lanes: lanes.list() },
    objections,
    contested: contests.list(roster.label),
    tools: [...tools.uses.values()],
  };
}
