import { partyOf } from "../claims/authors.ts";
import { contentAfter } from "../claims/impact.ts";
import type { Conflict } from "../claims/judge.ts";
import { fileHash, fileKey } from "../files.ts";
import type { Plan, Touch } from "../plan.ts";
import type { Transaction } from "../transaction.ts";
import type { Session } from "../view.ts";
import { dangerOfBranch } from "./branches.ts";
import { recordCommits } from "./commits.ts";
import type { Danger, Hazard } from "./hazard.ts";
import { dangersToBackups, dangersToMachinery, peersOf } from "./machinery.ts";
import { knownCommit, mayTouch, type PeerCommit, peerCommits } from "./owners.ts";
import { committedIn, dangersOf, takesBack, textsOf, undoneBy } from "./undoing.ts";

/** What a call would do to peers, other than to their uncommitted lines. */
export function judgeHazards(tx: Transaction, session: Session, plan: Plan): Conflict[] {
  return findDangers(tx, session, plan).map((danger) => {
    const { peer, kind, files = [] } = danger;
    const ruling = kind === "repository" ? "refuse" : "confirm";
    return { ...partyOf(tx, peer), ruling, reason: kind, rule: kind, files, danger };
  });
}

function findDangers(tx: Transaction, session: Session, { hazards = [], touches, stashes }: Plan): Danger[] {
  const wholeWrites = touches.filter(({ kind, how }) => kind === "write" && how === undefined);
  if (hazards.length + wholeWrites.length + stashes.length === 0) return [];
  // A peer may have committed in a call that is still running.
  const worktrees = hazards.flatMap((hazard) =>
    hazard.kind === "history" || hazard.kind === "commit" ? hazard.worktree : [],
  );
  for (const worktree of new Set([...worktrees, ...wholeWrites.map(({ file }) => file.worktree)]))
    recordCommits(tx, worktree);

  const commits = peerCommits(tx, session.id);
  const peers = peersOf(tx, session.id);
  const dangers = [
    ...hazards.flatMap((hazard) => dangersToCommits(tx, session, commits, hazard)),
    ...hazards
      .filter((hazard) => !staysOnBranch(session, hazard))
      .flatMap((hazard) => dangersToMachinery(tx, peers, hazard)),
    ...dangersToBackups(tx, peers, stashes),
    ...dangersOfWrites(tx, session, commits, touches),
  ];
  return [...new Map(dangers.map((danger) => [JSON.stringify(danger), danger])).values()];
}

function staysOnBranch({ facts }: Session, hazard: Hazard): boolean {
  return hazard.kind === "switch" && hazard.worktree === facts.worktree && hazard.to === facts.branch;
}

function dangersToCommits(tx: Transaction, session: Session, commits: PeerCommit[], hazard: Hazard): Danger[] {
  if (hazard.kind === "history") return commits.length > 0 ? dangersOfRewrite(tx, commits, hazard) : [];
  if (hazard.kind !== "commit") return [];
  const { worktree } = hazard;
  const undone = commits.length > 0 ? undoneBy(tx, session.id, worktree, commits, hazard.changes()) : [];
  return [
    ...(hazard.onCurrentBranch ? dangerOfBranch(tx, session, worktree) : []),
    ...dangersOf("undo", worktree, undone),
  ];
}

function dangersOfRewrite(tx: Transaction, commits: PeerCommit[], hazard: Hazard & { kind: "history" }): Danger[] {
  const lost = hazard.commits();
  const reached = (lost ?? commits.map((commit) => ({ ...commit, subject: "" }))).flatMap((name) => {
    const known = knownCommit(tx.view, name)?.id;
    return commits.filter(({ id }) => id === known).map((commit) => ({ ...commit, ...name }));
  });
  return Array.from(
    Map.groupBy(reached, ({ peer }) => peer),
    ([peer, theirs]) => ({
      peer,
      kind: "history",
      commits: theirs.map(({ id, subject }) => ({ id, subject })),
      uncertain: lost ? hazard.uncertain : true,
      inferred: theirs.some(({ inferred }) => inferred) || undefined,
    }),
  );
}

/** Whole-file writes, by a session that has not read the file as it is, over what a live peer has committed. */
function dangersOfWrites(tx: Transaction, session: Session, all: PeerCommit[], touches: readonly Touch[]): Danger[] {
  const commits = all.filter(({ isLive }) => isLive);
  const writes = touches.filter(
    ({ kind, file }) => kind === "write" && commits.some((commit) => mayTouch(commit, file.path)),
  );
  const blind = [...Map.groupBy(writes, ({ file }) => fileKey(file)).values()].flatMap((steps) => {
    const file = steps.find(({ how }) => how === undefined)?.file;
    return file && session.seen[fileHash(file)] !== tx.access.stamp(file) ? { file, steps } : [];
  });
  return [...Map.groupBy(blind, ({ file }) => file.worktree)].flatMap(([worktree, files]) => {
    const byPath = new Map(files.map(({ file, steps }) => [file.path, steps]));
    const committed = committedIn(tx, worktree, commits, [...byPath.keys()]);
    const step = textsOf(tx, worktree, committed);
    const harmed = committed.filter((theirs) => {
      const { content } = tx.access.read({ worktree, path: theirs.path });
      // What we cannot foresee may keep nothing.
      const next = contentAfter(byPath.get(theirs.path) ?? [], content)?.toString() ?? "";
      return takesBack(step(theirs), [content?.toString() ?? "", next]);
    });
    return dangersOf("overwrite", worktree, harmed);
  });
}
