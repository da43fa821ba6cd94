import { ownerOf } from "@abreast/changes";
import { ABSENT, PERSON } from "@abreast/events-v3";
import { changeId, changeOf, settledChange } from "../change.ts";
import { fileFields, holdingsOf } from "../files.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef } from "../view.ts";
import { updateOf } from "../writers.ts";
import { type Attribution, doubtAmong } from "./attribution.ts";
import { endClaim, headFor } from "./claim.ts";
import type { Changed } from "./recording.ts";

// A hook has to answer in a few seconds, and one command can change 20,000 files. Each file gets its author at once,
// since only this hook can tell who that is. Reading it can wait for the first hook or command that needs its lines.

const MOST_READ = 3000;
/** Of files that nobody has asked about: the person's, who may have forgotten to ignore a folder, or a build's output. */
const MOST_UNASKED = 500;
const MOST_IN_ONE_EVENT = 1000;
const MOST_TOLD = 3;

interface Attributed extends Changed {
  /** It is about to be judged or written, or it has lines that may have moved to another file. */
  isWanted: boolean;
}

/**
 * Divides the changed files into those that this hook reads and those that it leaves. Wanted files go first, the
 * person's last.
 */
export function withinBudget<T extends Attributed>({ view }: Transaction, all: readonly T[]): { now: T[]; later: T[] } {
  const rankOf = ({ file, by, isWanted }: T) => {
    const claim = view.claims.get(file);
    if (claim?.deferred && isWanted) return "unread";
    return claim?.step || isWanted ? "wanted" : by.author === PERSON ? "persons" : "sessions";
  };
  const { wanted = [], unread = [], sessions = [], persons = [] } = Object.groupBy(all, rankOf);
  const needed = wanted.length + unread.length;
  const count = needed + MOST_UNASKED + (needed + sessions.length <= MOST_READ ? sessions.length : 0);
  const ranked = [...wanted, ...unread, ...sessions, ...persons];
  const now = ranked.splice(0, Math.min(count, MOST_READ + MOST_UNASKED));
  return { now, later: ranked };
}

/** Notes whose the files' new changes are, and leaves their lines unread. */
export function defer(tx: Transaction, files: readonly Changed[]): void {
  const { view, access } = tx;
  const news = files.filter(({ file, by }) => {
    const { deferred, state } = view.claims.get(file) ?? {};
    const stamp = access.stamp(file);
    return deferred ? deferred.stamp !== stamp || deferred.change !== by.author : state?.stamp !== stamp;
  });
  const alike = Map.groupBy(news, ({ file, by }) =>
    JSON.stringify([file.worktree, access.repositoryOf(file), by.author, by.how]),
  );
  for (const group of alike.values()) {
    for (let start = 0; start < group.length; start += MOST_IN_ONE_EVENT) {
      const part = group.slice(start, start + MOST_IN_ONE_EVENT);
      const [{ file, by }] = part as [Changed];
      const { worktree } = fileFields(file);
      const files = part.map(({ file }): [string, string] => [file.path, access.stamp(file)]);
      const base = { head: headFor(tx, file), repository: access.repositoryOf(file) };
      tx.emit(ownerOf(by.author), {
        type: "claims.deferred",
        worktree,
        ...base,
        change: by.author,
        how: by.how,
        files,
      });
    }
  }
}

/**
 * Whose a file's unread changes are. If it has changed again since it was deferred, and by another hand, nothing says
 * which lines are whose.
 */
export function withDeferred({ view, access }: Transaction, file: FileRef, latest: () => Attribution): Attribution {
  const deferred = view.claims.get(file)?.deferred;
  if (!deferred) return latest();
  const author = settledChange(view, deferred.change);
  if (access.stamp(file) === deferred.stamp) return { author, how: deferred.how, ground: "deferred" };
  const by = latest();
  const isSameHand = changeId({ ...changeOf(author), turn: changeOf(by.author).turn }) === by.author;
  return isSameHand ? by : { author: doubtAmong([author, by.author]), how: "overwrite", ground: "doubt" };
}

/** A file that was never read, and that git now calls clean, has been committed or wiped. Gives the other files. */
export function releaseUnread<T extends { file: FileRef }>(tx: Transaction, outdated: readonly T[]): T[] {
  const { view, access } = tx;
  const files = outdated.flatMap(({ file }) => (updateOf(tx, file) ? [] : file));
  const unread = holdingsOf(view, files).filter(({ claim }) => claim.deferred && !claim.step);
  const statusOf = access.statuses(unread.map(({ file }) => file));
  const clean = unread.filter(({ file }) => statusOf(file) === "clean");
  const wiped = clean.filter(({ file, claim }) => claim.deferred?.stamp !== access.stamp(file));
  for (const { file, claim } of wiped.slice(0, MOST_TOLD)) {
    const how = access.stamp(file) === ABSENT ? "removed" : "reverted";
    tx.emit(claim.holder, { type: "work.disturbed", ...fileFields(file), how, restorable: false });
  }
  for (const holding of clean) endClaim(tx, holding, "clean");
  const released = new Set(clean.map(({ file }) => file));
  return outdated.filter(({ file }) => !released.has(file));
}
