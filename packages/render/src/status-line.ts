import type { Overview, Summary } from "@abreast/coord";
import { clip, oneLine, plural } from "./text.ts";

const MOST_NAMES = 3;

/** What needs the person comes first, since a client cuts a long line at its end. */
export function renderStatusLine({ peers, losses, conflicts }: Overview): string {
  const live = Object.groupBy(
    peers.filter(({ live }) => live),
    ({ activity }) => activity,
  );
  const { needs_input: waiting = [], working = [], idle = [] } = live;
  const lost = new Set(losses.map(({ worktree, path }) => `${worktree}/${path}`));
  const parts = [
    waiting.length > 0 && `${namesOf(waiting)} ${waiting.length === 1 ? "needs" : "need"} input`,
    lost.size > 0 && `work lost in ${plural(lost.size, "file")}`,
    conflicts.length > 0 && `conflict in ${plural(conflicts.length, "file")}`,
    working.length > 0 && `${namesOf(working)} working`,
    idle.length > 0 && `${idle.length} idle`,
  ];
  return parts.filter(Boolean).join(" | ") || "no agents";
}

/** A shell prompt may expand what it is given, and a client chooses a subagent's id, so only plain characters go in. */
function namesOf(sessions: Summary[]): string {
  const names = sessions.slice(0, MOST_NAMES).map(({ label }) => clip(oneLine(label).replace(/[$`\\%!]/g, "?"), 24));
  return names.join(", ") + (sessions.length > MOST_NAMES ? ` +${sessions.length - MOST_NAMES}` : "");
}
