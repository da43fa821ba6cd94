import {
  allListed,
  appliedIn,
  type FileRef,
  labelOf,
  sessionsCalled,
  sessionsNotEnded,
  type View,
} from "@abreast/coord";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { spellingIn } from "@abreast/git";
import { Declined } from "../problems.ts";
import { dryRun } from "../transactions/begin.ts";
import type { Caller, Workspace } from "../workspace.ts";

/** What a NAME on the command line stands for. */
export type Named = { owner: string } | { branch: string };

const BRANCH_PREFIX = "refs/heads/";

/**
 * A session's name wins over an applied branch's, and `refs/heads/B` is always the branch. Undefined for any other word.
 * With no worktree, no branch is a name.
 */
export function lookUpName(
  view: View,
  worktree: string | undefined,
  caller: Caller | undefined,
  word: string,
): Named | undefined {
  if (word === "me") return { owner: caller?.id ?? PERSON };
  if (word === PERSON || word === UNKNOWN) return { owner: word };
  const isRef = word.startsWith(BRANCH_PREFIX);
  const [session, ...namesakes] = isRef ? [] : sessionsCalled(view, word);
  if (session && namesakes.length > 0)
    throw new Declined({ why: "shared_name", word, ids: [session, ...namesakes].map(({ id }) => id) });
  if (session) return { owner: session.id };
  const branch = isRef ? word.slice(BRANCH_PREFIX.length) : word;
  return branchNamesIn(view, worktree).includes(branch) ? { branch } : undefined;
}

/** The error for a word that names nothing. It says what there is. */
export function noSuchName(
  view: View,
  worktree: string | undefined,
  word: string,
  { mayBePath = false } = {},
): Declined {
  const withChanges = view.claims.list().flatMap(({ claim }) => claim.shares.map(({ id }) => id));
  const ids = new Set([...sessionsNotEnded(view).map(({ id }) => id), ...withChanges]);
  const sessions = [...ids].flatMap((id) => (view.sessions[id] ? labelOf(view, id) : []));
  return new Declined({ why: "no_such_name", word, mayBePath, sessions, branches: branchNamesIn(view, worktree) });
}

function branchNamesIn(view: View, worktree: string | undefined): string[] {
  return worktree === undefined ? [] : appliedIn(view, worktree).map(({ name }) => name);
}

/** On macOS `A.ts` also means the `a.ts` that it was renamed from. Half of that rename would leave both files, or neither. */
export function namesOf(workspace: Workspace, place: FileRef): string[] {
  const spelling = spellingIn(workspace.checkout.worktree.root);
  if (!spelling.isLoose || place.path === "") return [place.path];
  return dryRun(workspace, (tx, access) => {
    const files = [...tx.view.claims.list(), ...allListed(tx)].map(({ file }) => file);
    const others = [...files, ...access.uncommitted(place.worktree)].flatMap(
      ({ path }) => spelling.partAt(path, place.path) ?? [],
    );
    return [...new Set([access.files.nameOf(place), ...others])];
  });
}
