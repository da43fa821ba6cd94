import type { Event, EventOf } from "@abreast/events-v3";
import { fileKey } from "../files.ts";
import { inSameGroup, labelOf } from "../session.ts";
import type { Notice, Session, View } from "../view.ts";
import { pushBounded } from "./bounded.ts";

/** Past this, the oldest notice that is no message makes room. `send` refuses to fill an inbox with messages. */
export const MOST_NOTICES = 200;
const MOST_REMARKS = 50;

/** Posts whatever news the event makes. It runs before the event changes the view. */
export function postNotices(view: View, event: Event): void {
  const { id, instance_id: actor } = event;
  const label = (session: string): string => labelOf(view, session);

  switch (event.type) {
    case "message.sent":
      post(view, event.to, { id, kind: "message", from: label(actor), text: event.text });
      break;
    case "claim.taken":
      if (event.basis === "returned") withdraw(view.sessions[actor], event.path);
      else if (event.from && event.basis !== "inherited") {
        post(view, event.from, { id, kind: "taken_over", path: event.path, by: label(actor) });
      }
      break;
    case "claim.released":
      if (event.reason === "asked" && !inSameGroup(view, actor, event.holder)) {
        post(view, event.holder, { id, kind: "released", path: event.path, by: label(actor) });
      }
      break;
    case "work.disturbed": {
      const { path, how, by, restorable } = event;
      post(view, actor, { id, kind: "disturbed", path, how, by: by && label(by), restorable });
      if (by) post(view, by, { id, kind: "disturbed_peer", path, how, holder: label(actor) });
      break;
    }
    case "wait.started":
      tellHolders(view, event);
      break;
    case "wait.ended":
      for (const member of event.cycle?.filter((other) => other !== actor) ?? []) {
        post(view, member, { id, kind: "deadlock", cycle: event.cycle?.map(label) ?? [], yielder: label(actor) });
      }
      break;
    case "head.moved":
      post(view, actor, { id, kind: "head_moved", from: event.from, to: event.to });
      break;
    case "request.rejected":
      post(view, actor, { id, kind: "rejected", command: event.command, reason: event.reason });
      break;
  }
}

export function markShown(session: Session, event: EventOf<"news.shown">): void {
  const { shown } = session;
  session.inbox = session.inbox.filter((notice) => !event.notices?.includes(notice.id));
  for (const remark of event.remarks ?? []) pushBounded(shown.remarks, remark, MOST_REMARKS);
  if (event.table !== undefined) Object.assign(shown, { table: event.table, tableIn: session.contextGeneration });
  if (event.intro) shown.introIn = session.contextGeneration;
  if (event.reminder) {
    shown.reminderIn = session.contextGeneration;
    session.bouncedSinceReminder = false;
  }
}

/** A holder hears once that a session waits for a claim, however often that session asks. */
function tellHolders(view: View, event: EventOf<"wait.started">): void {
  const awaited = event.paths.flatMap((path) => {
    const claim = view.claims[fileKey({ worktree: event.worktree, path })];
    if (!claim || inSameGroup(view, claim.holder, event.instance_id)) return [];
    if (claim.knownWaiters?.includes(event.instance_id)) return [];
    claim.knownWaiters = [...(claim.knownWaiters ?? []), event.instance_id];
    return [{ path, holder: claim.holder }];
  });
  for (const [holder, files] of Map.groupBy(awaited, (file) => file.holder)) {
    const paths = files.map((file) => file.path);
    post(view, holder, { id: event.id, kind: "awaited", paths, by: labelOf(view, event.instance_id) });
  }
}

/** The file is its holder's again, so the news that it was taken or lost is no longer true. */
function withdraw(session: Session | undefined, path: string): void {
  const isVoid = (notice: Notice): boolean =>
    (notice.kind === "taken_over" || notice.kind === "disturbed") && notice.path === path;
  if (session) session.inbox = session.inbox.filter((notice) => !isVoid(notice));
}

function post(view: View, to: string, notice: Notice): void {
  const inbox = view.sessions[to]?.inbox;
  if (!inbox) return;
  inbox.push(notice);
  const oldest = inbox.length > MOST_NOTICES ? inbox.findIndex(({ kind }) => kind !== "message") : -1;
  if (oldest >= 0) inbox.splice(oldest, 1);
}
