import { inSameGroup, isLive } from "./session.ts";
import type { Settings } from "./settings.ts";
import type { Capabilities, SignalOf } from "./signal.ts";
import type { Transaction } from "./transaction.ts";
import type { RitualStep, Session } from "./view.ts";

type RitualMode = Exclude<Settings["ritual"], "peers">;

/** What holds for this session now. `peers` enforces while another group is live, and is off otherwise. */
export function ritualFor({ view, now, settings }: Transaction, session: Session): RitualMode {
  if (settings.ritual !== "peers") return settings.ritual;
  const isPeer = (other: Session) =>
    isLive(other, now, settings.freshnessMs) && !inSameGroup(view, session.id, other.id);
  return Object.values(view.sessions).some(isPeer) ? "enforce" : "off";
}

/** The steps of the ritual that a stop is blocked for. Empty when it passes. */
export function missingSteps(
  session: Session,
  stop: SignalOf<"stop">,
  mode: RitualMode,
  { enforces }: Capabilities,
): RitualStep[] {
  const { usedTools, taskSet, statusShown, bounced } = session.ritual;
  const planMode = stop.planMode || session.turn?.planMode;
  const exempt = session.parent !== undefined || !usedTools || planMode || stop.outcome !== "completed";
  if (mode !== "enforce" || enforces === "nothing" || exempt || bounced || stop.retry) return [];
  const done = { task: taskSet, status: statusShown, box: enforces !== "box" || stop.box !== false };
  return (["task", "status", "box"] as const).filter((step) => !done[step]);
}

export function reminderIsDue(session: Session): boolean {
  return session.shown.reminderIn !== session.contextGeneration || session.bouncedSinceReminder;
}
