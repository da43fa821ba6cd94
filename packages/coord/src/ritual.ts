import type { Settings } from "./settings.ts";
import type { Capabilities, SignalOf } from "./signal.ts";
import type { RitualStep, Session } from "./view.ts";

/** The steps of the ritual that a stop is blocked for. Empty when it passes. */
export function missingSteps(
  session: Session,
  stop: SignalOf<"stop">,
  mode: Settings["ritual"],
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
