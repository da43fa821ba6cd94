import { type Event, type EventOf, PERSON, UNKNOWN } from "@abreast/events-v3";
import { isFamily, labelOf } from "../session.ts";
import type { Notice, Session, View } from "../view.ts";

/** Past this, the oldest notice that is no message makes room. `send` refuses to fill an inbox with messages. */
export const MOST_NOTICES = 200;

/** Posts whatever news the event makes. It runs before the event changes the view. */
export function postNotices(view: View, event: Event): void {
  const { id, instance_id: actor } = event;
  const label = (session: string): string => labelOf(view, session);

  switch (event.type) {
    case "message.sent":
      post(view, event.to, { id, kind: "message", from: label(actor), text: event.text, about: event.about });
      break;
    case "session.inherited":
      for (const { file } of event.successor
        ? view.claims.of([event.from]).filter(({ claim }) => claim.shares.some((share) => share.id === event.from))
        : [])
        post(view, actor, { id, kind: "inherited", path: file.path });
      break;
    case "work.assigned":
      post(view, event.to, { id, kind: "assigned", paths: event.paths, more: event.more, by: label(actor) });
      break;
    case "claim.released":
      if (event.reason === "asked" && !isFamily(view, actor, event.holder)) {
        post(view, event.holder, { id, kind: "released", path: event.path, by: label(actor) });
      }
      break;
    case "work.disturbed":
      tellOfDisturbance(view, event);
      break;
    case "work.restored":
      // A loss that has healed is no news, to its victim or to whoever caused it.
      for (const session of Object.values(view.sessions))
        session.inbox = session.inbox.filter((notice) => !tellsOfDrop(notice, event));
      break;
    case "guard.noticed":
      for (const { holder, presence, paths, ...what } of event.conflicts) {
        const named = { label: label(holder), task: view.sessions[holder]?.task, presence };
        // A session's own lines concern it only if they are in doubt.
        const reason = holder === actor && what.reason === "commit" ? "commit_in_doubt" : what.reason;
        for (const path of paths.length > 0 ? paths : [""])
          post(view, actor, { id, kind: "conflict", path, with: named, ...what, reason });
      }
      break;
    case "guard.confirmed":
      for (const { holder, reason, paths } of event.stakes) {
        for (const path of holder === actor ? [] : paths.length > 0 ? paths : [""])
          post(view, holder, { id, kind: "confirmed", path, reason, by: label(actor) });
      }
      break;
    case "wait.ended":
      for (const member of event.cycle?.filter((other) => other !== actor) ?? []) {
        post(view, member, { id, kind: "deadlock", cycle: event.cycle?.map(label) ?? [], yielder: label(actor) });
      }
      break;
    case "work.merged": {
      const { path, markers, lines, branch } = event;
      post(view, actor, { id, kind: "merged", path, markers, lines, branch });
      break;
    }
    case "head.moved":
      post(view, actor, { id, kind: "head_moved", from: event.from, to: event.to });
      break;
    case "request.rejected":
      post(view, actor, { id, kind: "rejected", command: event.command, reason: event.reason });
      break;
  }
}

export function markShown(view: View, session: Session, event: EventOf<"news.shown">): void {
  const { shown } = session;
  session.inbox = session.inbox.filter((notice) => !event.notices?.includes(notice.id));
  for (const wait of view.waits) if (event.notices?.includes(wait.event)) wait.told.push(session.id);
  if (event.table !== undefined) Object.assign(shown, { table: event.table, tableIn: session.contextGeneration });
  if (event.intro) shown.introIn = session.contextGeneration;
  if (event.reminder) {
    shown.reminderIn = session.contextGeneration;
    session.bouncedSinceReminder = false;
  }
}

function tellOfDisturbance(view: View, event: EventOf<"work.disturbed">): void {
  const { id, instance_id: victim, path, how, by, restorable, drop, stashed } = event;
  const isPeer = by !== undefined && ![victim, PERSON, UNKNOWN].includes(by);
  const other = by === undefined ? "outside" : by === victim ? "self" : by === PERSON ? "person" : "unknown";
  const cause = isPeer ? ({ is: "peer", label: labelOf(view, by) } as const) : ({ is: other } as const);
  // What happened says more than what was about to.
  withdraw(view.sessions[victim], path, ["confirmed", "stale_read"]);
  // Nobody is told to keep a change together with the news that it is gone.
  const session = drop ? view.sessions[victim] : undefined;
  const isToKeep = (notice: Notice) => notice.kind === "disturbed" && notice.how === "changed" && notice.path === path;
  if (session) session.inbox = session.inbox.filter((notice) => !isToKeep(notice));
  post(view, victim, { id, kind: "disturbed", path, how, cause, restorable, drop, stashed });
  if (isPeer && !event.meant) {
    post(view, by, { id, kind: "disturbed_peer", path, how, holder: labelOf(view, victim), restorable, drop, stashed });
  }
}

/** A notice from before the migration names no drop, and is taken to be of any in its file. */
function tellsOfDrop(notice: Notice, { path, drop }: EventOf<"work.restored">): boolean {
  if ((notice.kind !== "disturbed" && notice.kind !== "disturbed_peer") || notice.path !== path) return false;
  return notice.drop ? notice.drop === drop : notice.restorable;
}

/** Takes back news of a file that has not been told yet, and is no longer true. */
export function withdraw(session: Session | undefined, path: string, kinds: Notice["kind"][]): void {
  const isVoid = (notice: Notice): boolean => kinds.includes(notice.kind) && "path" in notice && notice.path === path;
  if (session) session.inbox = session.inbox.filter((notice) => !isVoid(notice));
}

export function post(view: View, to: string, notice: Notice): void {
  const inbox = view.sessions[to]?.inbox;
  if (!inbox) return;
  inbox.push(notice);
  const oldest = inbox.length > MOST_NOTICES ? inbox.findIndex(({ kind }) => kind !== "message") : -1;
  if (oldest >= 0) inbox.splice(oldest, 1);
}
