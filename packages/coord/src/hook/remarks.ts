import type { Verdict } from "../claims/judge.ts";
import { settle } from "../claims/settle.ts";
import { type Conflict, conflictsWith } from "../claims/standing.ts";
import { distinct, fileKey, type Holding, holdings, holdingsOf } from "../files.ts";
import { inSameGroup } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef, Session } from "../view.ts";

/** Something to know about a call that passes. One with `keys` is made once. */
export interface Remark {
  kind: "took_over" | "shared" | "other_worktree";
  conflict: Conflict;
  keys: string[];
}

/** Call it before any claim changes hands. */
export function remarksOn(tx: Transaction, session: Session, verdict: Verdict, written: FileRef[]): Remark[] {
  const { view } = tx;
  const keyOf = (holder: string, file: FileRef): string => Bun.hash.crc32(`${holder} ${fileKey(file)}`).toString(36);
  const unsaid = ({ file, claim }: Holding): boolean => !session.shown.remarks.includes(keyOf(claim.holder, file));
  const remark = (kind: Remark["kind"], held: Holding[]): Remark[] =>
    conflictsWith(tx, held).map((conflict) => ({
      kind,
      conflict,
      keys: kind === "took_over" ? [] : conflict.files.map((file) => keyOf(conflict.holder, file)),
    }));

  const twins = twinsOf(tx, session, written).filter(unsaid);
  settle(tx, twins);
  return [
    ...remark("took_over", holdingsOf(view, verdict.takeovers)),
    ...remark("shared", holdingsOf(view, distinct(verdict.shared.map(({ file }) => file))).filter(unsaid)),
    ...remark(
      "other_worktree",
      twins.filter(({ file }) => view.claims[fileKey(file)]),
    ),
  ];
}

/** Peers' claims on the same paths in other worktrees. */
function twinsOf({ view }: Transaction, session: Session, written: FileRef[]): Holding[] {
  if (written.length === 0) return [];
  const here = `${written[0]?.worktree}/`;
  const paths = new Set(written.map(({ path }) => path));
  return holdings(view, (_, key) => !key.startsWith(here)).filter(
    ({ file, claim }) => paths.has(file.path) && !inSameGroup(view, claim.holder, session.id),
  );
}
