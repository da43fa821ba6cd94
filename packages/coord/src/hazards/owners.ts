import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { heirOf } from "../change.ts";
import { presenceOf, type Situation } from "../claims/authors.ts";
import { shortHash } from "../files.ts";
import { isFamily } from "../session.ts";
import type { KnownCommit, View } from "../view.ts";
import type { CommitName } from "./hazard.ts";

/** A recent commit, and the session that answers for it now. */
export interface PeerCommit extends KnownCommit {
  peer: string;
  isLive: boolean;
}

/**
 * The recent commits that are a peer's. One whose session has gone counts if it was made while the actor was here, and so
 * may be taken for the actor's own. An older one is plain history.
 */
export function peerCommits(situation: Situation, actor: string): PeerCommit[] {
  const { view } = situation;
  const arrivedAt = view.sessions[actor]?.startedAt ?? 0;
  return view.commits.flatMap((commit) => {
    if (isFamily(view, heirOf(view, commit.by), actor)) return [];
    // The person's own commits are plain history, as they are when git makes them.
    const authors = [...(commit.authors ?? []), commit.by].filter((id) => id !== PERSON);
    return [...new Set(authors.map((id) => heirOf(view, id)))].flatMap((peer) => {
      if (isFamily(view, peer, actor)) return [];
      const isLive = !["ended", "stale", UNKNOWN].includes(presenceOf(situation, peer));
      return isLive || commit.at >= arrivedAt ? { ...commit, peer, isLive } : [];
    });
  });
}

/** The view's entry for a commit, or for the commit that it is a rebased copy of. */
export function knownCommit(view: View, { id, key }: CommitName): KnownCommit | undefined {
  return view.commits.find((commit) => commit.id === id) ?? view.commits.find((commit) => commit.key === key);
}

export function mayTouch({ files }: KnownCommit, path: string): boolean {
  return files?.includes(shortHash(path)) ?? true;
}
