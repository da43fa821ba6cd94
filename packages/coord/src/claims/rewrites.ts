import { authorsOf, currentOf, type Weave } from "@abreast/changes";
import { PERSON } from "@abreast/events-v3";
import { writersOf } from "../calls.ts";
import { fileFields } from "../files.ts";
import { Rejected } from "../rejection.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, FileRef } from "../view.ts";
import { conflictsOf, type Finding } from "./judge.ts";
import { describeFile, headFor, keepRemoval, markUndone, removalsOf } from "./records.ts";
import { freeIfEmpty, snapshot } from "./refresh.ts";

/** A file's new weave, made by one of our own commands. It is plain data, since a sandbox has to send it to a hook. */
export interface Rewrite {
  file: FileRef;
  weave: Weave;
  /** Whose changes it takes out, and what it takes to put them back. */
  discards?: { authors: string[]; before: Weave; digest?: string };
  /** The removals that it undoes, which may be another worktree's. */
  undoes?: { file: FileRef; id: string }[];
}

/** Throws if a peer's call is writing one of the files. */
export function requireNoWriters(tx: Transaction, actor: string, files: readonly FileRef[]): void {
  const findings = files.flatMap((file) =>
    writersOf(tx.view, file, tx.now)
      .filter((id) => id !== actor)
      .map((id): Finding => ({ id, ruling: "busy", reason: "busy", rule: "write", file })),
  );
  if (findings.length > 0) throw new Rejected({ why: "held", conflicts: conflictsOf(tx, findings) });
}

/** Records files that a command of ours has just written, so that the change is not taken for damage. */
export function storeRewrites(tx: Transaction, actor: string, rewrites: readonly Rewrite[]): void {
  for (const rewrite of rewrites) {
    const { file, weave, discards, undoes = [] } = rewrite;
    storeWeave(tx, actor, file, weave);
    if (discards) {
      keepRemoval(tx, { ...discards, file, reason: "discarded", by: actor, after: weave });
      for (const victim of discards.authors.filter((id) => id !== actor && tx.view.sessions[id])) {
        const what = { how: "discarded", by: actor, meant: true, restorable: true, digest: discards.digest } as const;
        tx.emit(victim, { type: "work.disturbed", ...fileFields(file), ...what });
      }
    }
    for (const undone of undoes) {
      const removal = removalsOf(tx, undone.file).find(({ id }) => id === undone.id);
      if (removal) markUndone(tx, removal);
      tx.emit(actor, { type: "work.restored", ...fileFields(undone.file), digest: removal?.digest ?? "" });
      freeIfEmpty(tx, undone.file, "clean");
    }
    freeIfEmpty(tx, file, "clean");
  }
}

/** Records files that were written back whole from rescue copies. What has no earlier author is the copy's owner's. */
export function copiesRestored(
  tx: Transaction,
  actor: string,
  copies: readonly { file: FileRef; digest: string; owner?: string }[],
): void {
  for (const { file, owner = PERSON } of copies) {
    const { worktree, path } = file;
    const call: Call = {
      event: "",
      id: "",
      tool: "restore",
      action: "shell",
      startedAt: tx.now,
      worktree,
      paths: [path],
      confirmed: true,
    };
    tx.closedCalls.push({ session: owner, call, outcome: "succeeded", touches: [] });
  }
  snapshot(tx, {});
  for (const { file, digest } of copies) {
    tx.emit(actor, { type: "work.restored", ...fileFields(file), digest });
    freeIfEmpty(tx, file, "clean");
  }
}

function storeWeave(tx: Transaction, actor: string, file: FileRef, weave: Weave): void {
  const claim = tx.view.claims.get(file);
  if (!claim && authorsOf(weave).length === 0) return;
  const reading = tx.access.read(file);
  // If the file has changed again already, the next refresh records that.
  const isAsWritten = Bun.deepEquals(currentOf(weave), reading.version);
  const fields = describeFile(
    tx,
    file,
    weave,
    isAsWritten ? reading.state : { stamp: "", reflog: 0 },
    headFor(tx, file),
  );
  if (claim) tx.emitClaim(actor, { type: "claim.updated", ...fields, change: "none" });
  else tx.emitClaim(actor, { type: "claim.taken", ...fields, basis: "returned" });
  const [share] = fields.authors;
  if (share && isAsWritten) tx.saves.push({ kind: "copy", file, reading, reason: "held", owner: share.id });
}
