import type { Event, EventOf } from "@abreast/events-v3";
import { type EventFile, fileHash } from "../files.ts";
import { isFamily, labelOf } from "../session.ts";
import type { Claim, Session, View } from "../view.ts";
import { pushBounded, setBounded } from "./bounded.ts";
import { post, withdraw } from "./notices.ts";

/** A file that has been forgotten counts as unread, which is the safe side. */
const MOST_READS = 200;

export function noteReads(session: Session, { reads = [] }: EventOf<"tool.requested">): void {
  for (const read of reads) {
    const hash = fileHash(read);
    if (!read.part) setBounded(session.seen, hash, read.stamp, MOST_READS);
    if (!session.readThisTurn.includes(hash)) pushBounded(session.readThisTurn, hash, MOST_READS);
    withdraw(session, read.path, ["stale_read"]);
  }
}

/** Keeps up what each session knows of a file, and tells those who read it in this turn of a peer's change. */
export function noteChange(
  view: View,
  event: EventOf<"claim.taken" | "claim.updated">,
  before: Claim | undefined,
  isWrite: boolean,
): void {
  const { instance_id: actor, path, state, lines } = event;
  const hash = fileHash(event);
  const isSame = state.digest !== undefined && state.digest === before?.state.digest;
  for (const session of Object.values(view.sessions)) {
    const isOwn = isWrite && session.id === actor;
    for (const call of isWrite && !isOwn ? session.calls : [])
      if (call.confirmed || call.paths.includes(path)) call.overtaken = true;
    const wasCurrent = before !== undefined && session.seen[hash] === before.state.stamp;
    const wroteAll = isOwn && "whole" in event;
    if (wroteAll || (wasCurrent && (isOwn || isSame))) setBounded(session.seen, hash, state.stamp, MOST_READS);

    const missed = isWrite && session.seen[hash] !== state.stamp && session.readThisTurn.includes(hash);
    if (missed && !isFamily(view, session.id, actor)) tellOfStaleRead(view, session.id, event, event, lines);
  }
}

/** A reader is told once, and then not until it has read the file again. */
export function tellOfStaleRead(
  view: View,
  reader: string,
  file: EventFile,
  { id, instance_id }: Event,
  lines: [number, number][] = [],
): void {
  const session = view.sessions[reader];
  if (session) session.readThisTurn = session.readThisTurn.filter((read) => read !== fileHash(file));
  post(view, reader, { id, kind: "stale_read", path: file.path, by: labelOf(view, instance_id), lines });
}
