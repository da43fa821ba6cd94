import type { Event } from "@abreast/events-v3";
import { labelOf } from "../session.ts";
import type { View } from "../view.ts";
import { pushBounded } from "./bounded.ts";
import { post } from "./notices.ts";
import { tellOfStaleRead } from "./reads.ts";

const MOST_COMMITS = 48;

/** Keeps up who made the recent commits, who switched branch, and who has a command in the background. */
export function applyToHazards(view: View, event: Event, at: number): void {
  const { id, instance_id: actor } = event;
  const session = view.sessions[actor];
  switch (event.type) {
    case "commit.made": {
      const { commit, key, files, inferred, authors } = event;
      view.commits = view.commits.filter((known) => known.id !== commit);
      pushBounded(view.commits, { id: commit, key, by: actor, at, files, inferred, authors }, MOST_COMMITS);
      if (session && !inferred && !event.aside) delete session.movedFrom;
      for (const { reader, path } of event.outdates ?? [])
        tellOfStaleRead(view, reader, { worktree: event.worktree, path }, event);
      break;
    }
    case "turns.committed":
      for (const turn of Object.values(view.sessions).flatMap(({ writingTurns }) => writingTurns))
        if (event.turns.includes(turn.id)) turn.committedIn = event.commit;
      break;
    case "commit.undone": {
      const { commits, by, paths } = event;
      const notice = { id, kind: "commit_undone", commits, in: event.in, paths } as const;
      post(view, actor, { ...notice, isOwn: true, other: labelOf(view, by) });
      post(view, by, { ...notice, isOwn: false, other: labelOf(view, actor) });
      break;
    }
    case "reflog.read":
      for (const call of Object.values(view.sessions).flatMap(({ calls }) => calls)) {
        if (call.reflog !== undefined && call.worktree === (event.worktree ?? "")) call.reflog = event.mark;
      }
      break;
    case "guard.confirmed":
      if (session && event.stakes.some(({ reason }) => reason === "branch")) delete session.movedFrom;
      break;
    case "branch.switched":
      view.switches[event.worktree ?? ""] = { by: actor, to: event.to, inferred: event.inferred };
      if (session) delete session.movedFrom;
      break;
    case "head.moved": {
      if (!session) break;
      const worktree = session.facts.worktree ?? "";
      if (view.switches[worktree]?.to !== event.to) delete view.switches[worktree];
      session.movedFrom ??= event.from;
      if (session.movedFrom === event.to) delete session.movedFrom;
      break;
    }
    case "background.started": {
      const { worktree = "", listed } = event;
      const isKnown = session?.background.some((known) => known.worktree === worktree && known.listed === listed);
      if (!isKnown) session?.background.push({ worktree, listed });
      break;
    }
    case "background.ended":
      if (session) session.background = session.background.filter(({ listed }) => !listed);
      break;
    case "session.ended":
      if (!session) break;
      session.background = [];
      delete session.movedFrom;
      break;
  }
}
