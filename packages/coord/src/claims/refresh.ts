import { PERSON } from "@abreast/events-v3";
import { ABSENT } from "../access.ts";
import { writes } from "../calls.ts";
import { distinct, fileFields, fileKey, type Holding } from "../files.ts";
import { isOpaque, lineage } from "../session.ts";
import { awaitedBy, awaitsReturn, noteDroppedStashes } from "../steps/drops.ts";
import { reviewIgnored } from "../steps/ignored.ts";
import type { ClosedCall, Transaction } from "../transaction.ts";
import { updateOf } from "../updates.ts";
import type { FileRef } from "../view.ts";
import { suspectsOf } from "./attribution.ts";
import { reserverOf } from "./authors.ts";
import { type Outdated, recordChanges } from "./recording.ts";
import { recordOf } from "./records.ts";

/** More changed files than this are a build's output, and a record of each would slow every hook. */
const MOST_NEW_CLAIMS = 1000;
const MOST_OF_PERSON = 500;
const MOST_NAMED = 100;

/** How far to look. The files of the calls that have just closed are always looked at. */
export interface Scope {
  /** Files that are about to be judged or written. They get claims if they have changes. */
  files?: readonly FileRef[];
  /** Every uncommitted file of this worktree, likewise. */
  worktree?: string;
  /** For a hook, which has to answer in time: it may leave the lines of some files for later. */
  hurried?: boolean;
  /** Looks whether these claims' files have changed: all, or those that a session and its parents have a part in. */
  glance?: "all" | { session: string };
  /** Leaves it to a later hook to see that HEAD has moved, since that takes a git. */
  ignoreHead?: boolean;
  /** `agents commit` has just moved HEAD, so no open call is suspected of that. */
  isOwnCommit?: boolean;
}

/**
 * Brings claims up to date with their files and with HEAD: gives every new change an author, reports damage, and frees
 * what is no longer uncommitted. Nothing else does. `crowded` says that some uncommitted files were left with no claim.
 */
export function snapshot(tx: Transaction, scope: Scope): { crowded: boolean } {
  const { view, access } = tx;
  const closed = tx.closedCalls.splice(0);
  const glanced = glancedAt(tx, scope.glance);
  const asked = distinct([...(scope.files ?? []), ...closed.flatMap(filesOf)]);
  const worktrees = new Set(closed.flatMap(({ call }) => (isOpaque(call) ? call.worktree : [])));
  if (scope.worktree !== undefined) worktrees.add(scope.worktree);

  const outdated = new Map<string, Outdated>();
  const add = (file: FileRef, fields: Partial<Outdated>): void =>
    void outdated.set(fileKey(file), { file, ...outdated.get(fileKey(file)), ...fields });
  const hasChanged = ({ file, claim }: Holding): boolean => access.stamp(file) !== claim.state.stamp;
  for (const { file } of glanced.filter(hasChanged)) add(file, {});
  const hasHeir = (id: string): boolean => view.sessions[id]?.heir !== undefined;
  for (const { file, claim } of view.claims.list(({ parties }) => parties.some(hasHeir)))
    if (claim.shares.some(({ id }) => hasHeir(id))) add(file, {});
  for (const file of asked) {
    const claim = view.claims.get(file);
    if (claim && (hasChanged({ file, claim }) || !recordOf(tx, file))) add(file, { urgent: true });
  }

  // A file that is gone may have been renamed, and its lines would then be in one that has no claim yet.
  for (const { file } of outdated.values()) if (access.stamp(file) === ABSENT) worktrees.add(file.worktree);
  const listed = [...worktrees].flatMap((worktree) => access.uncommitted(worktree));
  for (const holding of worktrees.size > 0 ? view.claims.list() : []) {
    const { file, claim } = holding;
    if (worktrees.has(file.worktree) && (!claim.step || hasChanged(holding))) add(file, { urgent: true });
  }
  const { found, crowded } = unclaimedOf(tx, asked, listed, closed, !scope.hurried);
  for (const file of found) add(file, { urgent: true });

  const moves = scope.ignoreHead && outdated.size === 0 ? [] : headMoves(tx);
  for (const { file } of moves.flatMap(({ changed }) => changed)) add(file, { urgent: true, baseMoved: true });
  const suspects = suspectsOf(tx, closed).map((suspect) =>
    scope.isOwnCommit ? { ...suspect, call: { ...suspect.call, commits: undefined } } : suspect,
  );
  for (const [key, { file }] of outdated) if (updateOf(tx, file)) outdated.delete(key);
  recordChanges(tx, [...outdated.values()], suspects);
  for (const { worktree, from, to, changed } of moves) {
    if (changed.some(({ file }) => updateOf(tx, file))) continue;
    if (!from || view.claims.list(({ head }) => head === from).length === 0) continue;
    tx.emit(PERSON, { type: "base.moved", worktree: worktree || undefined, from, to });
  }

  reviewIgnored(tx, closed);
  if (scope.glance === "all") noteDroppedStashes(tx);
  const files = [...asked, ...[...glanced, ...outdated.values()].map(({ file }) => file)];
  for (const file of files) freeIfEmpty(tx, file, outdated.has(fileKey(file)) ? "clean" : "unused");
  return { crowded };
}

function glancedAt({ view }: Transaction, glance: Scope["glance"]): Holding[] {
  if (typeof glance !== "object") return glance === "all" ? view.claims.list() : [];
  // A parent's hooks are silent while its subagent runs.
  return [...view.claims.of(lineage(view, glance.session)), ...awaitedBy(view, glance.session)];
}

function filesOf({ call }: ClosedCall): FileRef[] {
  return call.paths.map((path) => ({ worktree: call.worktree, path }));
}

/** The changed files that are to get claims. */
function unclaimedOf(
  { view, access }: Transaction,
  asked: readonly FileRef[],
  listed: readonly FileRef[],
  closed: readonly ClosedCall[],
  unlimited: boolean,
): { found: FileRef[]; crowded: boolean } {
  const isFree = (file: FileRef): boolean => !view.claims.get(file);
  const statusOf = access.statuses(asked.filter(isFree));
  const named = asked.filter((file) => isFree(file) && ["changed", "untracked"].includes(statusOf(file)));
  const others = listed.filter(isFree);
  if (named.length + others.length === 0 || unlimited) return { found: [...named, ...others], crowded: false };

  const since = Math.min(...closed.map(({ call }) => (call.crowded ? call.startedAt : 0)));
  const isNew = (file: FileRef): boolean =>
    closed.length === 0 || since === 0 || (access.changedAt(file) ?? 0) >= since;
  // The listing's order says which files matter most. The person's count in it too, so that old ones leave room for those.
  const competes = (file: FileRef): boolean => view.claims.get(file)?.shares.every(({ id }) => id === PERSON) ?? true;
  const foremost = (files: readonly FileRef[]): FileRef[] =>
    closed.length > 0
      ? files.filter(isFree).slice(0, MOST_NEW_CLAIMS)
      : files.filter(competes).slice(0, MOST_OF_PERSON).filter(isFree);
  const isAsked = new Set(asked.map(fileKey));
  const inOrder = (): FileRef[] => distinct([...listed.filter((file) => isAsked.has(fileKey(file))), ...named]);
  const found = distinct([
    ...(named.length > MOST_NAMED ? foremost(inOrder()) : named),
    ...foremost(listed.filter(isNew)),
  ]);
  return { found, crowded: found.length < distinct([...named, ...others]).length };
}

/** The claims that start from another commit than HEAD, and those of them whose files differ between the two. */
function headMoves({
  view,
  access,
}: Transaction): { worktree: string; from?: string; to: string; changed: Holding[] }[] {
  const behind = view.claims.list((group) => group.head !== access.headOf(group));
  const byBase = Map.groupBy(behind, ({ file, claim }) => `${claim.head} ${file.worktree}/${claim.repository}`);
  return [...byBase.values()].flatMap((held) =>
    held.slice(0, 1).flatMap(({ file: { worktree }, claim: { head: from, repository } }) => {
      const to = access.headOf({ worktree, repository });
      if (to === undefined || to === from) return [];
      const paths = from && to ? access.changedBetween({ worktree, repository }, from, to) : undefined;
      return [{ worktree, from, to, changed: held.filter(({ file }) => paths?.has(file.path) ?? true) }];
    }),
  );
}

export function freeIfEmpty(tx: Transaction, file: FileRef, reason: "clean" | "unused"): void {
  const { view } = tx;
  const claim = view.claims.get(file);
  if (!claim || claim.shares.length > 0 || reserverOf(tx, claim)) return;
  if (Object.values(view.sessions).some(({ calls }) => calls.some((call) => writes(call, file)))) return;
  const { holder, pending, state, step, head, repository } = claim;
  if (!awaitsReturn(tx, file)) tx.emitClaim(holder, { type: "claim.released", ...fileFields(file), holder, reason });
  else if (pending)
    tx.emitClaim(holder, {
      type: "claim.updated",
      ...fileFields(file),
      state,
      authors: [],
      step,
      head,
      repository,
      change: "none",
    });
}
