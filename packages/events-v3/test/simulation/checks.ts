import { deepStrictEqual, ok } from "node:assert";
import { type Disk, type Event, Store } from "../../src/index.ts";
import { bodyOf, type Call, emitCall, foldOf, type Holders, holders, tagsOf } from "../support/holders.ts";
import type { Machine } from "./process.ts";

export const STATE = "/state";
export const NEVER = Number.POSITIVE_INFINITY;

/** Thresholds of a few rows, so that a short run snapshots, rotates and seals many times. */
export function openStore(disk: Disk): Store<Holders> {
  return new Store(STATE, holders, { disk, snapshotBytes: 700, walBytes: 1500, segmentBytes: 3000, stepBytes: 300 });
}

export function recordIntake(store: Store<Holders>): void {
  store.spool().record((payload) => (draft) => emitCall(draft, payload as Call), { deadline: NEVER });
}

/** Holds a machine that has just crashed to every promise, before recovery and after it. */
export function checkAfterCrash(machine: Machine, acknowledged: string[], hadPowerCut: boolean): void {
  const store = openStore(machine.spawn());
  const before = [...store.events({ pending: true })];
  deepStrictEqual(store.read(), foldOf(before), "the cached view differs from a replay before recovery");

  recordIntake(store);
  store.publish((draft) => emitCall(draft, { tag: "after the crash", path: "a", hasStep: true }), { deadline: NEVER });
  store.drain(NEVER);

  const events = [...store.events()];
  ok(
    before.every(({ id }, index) => events[index]?.id === id),
    "recovery lost or moved an event that could be read",
  );
  checkEvents(events, [...acknowledged, "after the crash"]);
  checkSteps(store, events);
  const state = store.read();
  deepStrictEqual(state, foldOf(events), "the cached view differs from a replay after recovery");
  ok(state.doubleClaims === 0, "a file had two holders");

  const { diagnostics, ready_rows, intake_signals } = store.verify();
  // Zeros in the WAL are reported, since nothing shows that they were never acknowledged. Nothing else may be.
  const isHole = ({ kind, file }: (typeof diagnostics)[number]) =>
    hadPowerCut && file.startsWith(`${STATE}/ready/`) && (kind === "damaged_row" || kind === "missing_cause");
  deepStrictEqual([diagnostics.filter((found) => !isHole(found)), ready_rows, intake_signals], [[], 0, 0]);
}

function checkSteps(store: Store<Holders>, events: Event[]): void {
  store.dryRun(({ steps }) => {
    for (const event of events) {
      if (event.type !== "claim.taken") continue;
      const [id = "", tag] = [event.step, event.state.stamp];
      deepStrictEqual([steps.head(id), steps.body(id)], [{ tag }, bodyOf(tag)], "an event names a step that is lost");
    }
  });
}

function checkEvents(events: Event[], acknowledged: string[]): void {
  const ids = new Set<string>();
  for (const { id, caused_by } of events) {
    ok(!ids.has(id), "an event is there twice");
    ok(
      caused_by.every((cause) => ids.has(cause)),
      "an effect came before its cause",
    );
    ids.add(id);
  }
  const tags = tagsOf(events);
  const distinct = new Set(tags);
  ok(distinct.size === tags.length, "a signal was recorded twice");
  deepStrictEqual(
    acknowledged.filter((tag) => !distinct.has(tag)),
    [],
    "an acknowledged signal was lost",
  );
  ok(events.length === tags.length * 2, "a publish landed in part");
}
