import type { Share } from "@abreast/changes";
import type { Event } from "@abreast/events-v3";
import { isPresent, presenceOf, reserverOf, taskShown } from "../claims/authors.ts";
import { claimedWeave, sharesBy } from "../claims/claim.ts";
import { snapshot } from "../claims/snapshot.ts";
import { fileKey, type Holding, holdersOf } from "../files.ts";
import { labelOf } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { FileRef, Presence } from "../view.ts";

/** The JSON of `agents who`. */
export interface Whereabouts {
  path: string;
  /** The sessions that have changes in the file or have reserved it, here first and then in other worktrees. */
  holders: {
    instance_id: string;
    label: string;
    task: string | null;
    standing: "live" | "stale" | "ended";
    worktree: string | null;
    here: boolean;
  }[];
  /** Who wrote which lines here, `person` and `unknown` too. */
  authors: {
    instance_id: string;
    label: string;
    inferred: boolean;
    inherited: boolean;
    /** The applied branch that these lines have been committed to. */
    branch: string | null;
    /** They hold conflict markers. */
    conflict: boolean;
    added: number;
    removed: number;
    /** Each run's first and last line. */
    lines: [number, number][];
    /** The lines after which it removed some. */
    removed_at: number[];
    file: NonNullable<Share["file"]> | null;
  }[];
  reserved_by: string | null;
  waiting: string[];
  last_touched: { instance_id: string; label: string; time: string } | null;
}

export function whereaboutsOf(tx: Transaction, file: FileRef, lastWrite: Event | undefined): Whereabouts {
  const { view } = tx;
  const isHere = ({ file: held }: Holding): boolean => held.worktree === file.worktree;
  const claims = (): Holding[] => view.claims.list().filter(({ file: held }) => held.path === file.path);
  snapshot(tx, { files: [file, ...claims().map((holding) => holding.file)] });
  const holders = claims()
    .sort((a, b) => Number(isHere(b)) - Number(isHere(a)))
    .flatMap((holding) =>
      holdersOf(holding.claim)
        .filter((id) => view.sessions[id])
        .map((id) => ({
          instance_id: id,
          label: labelOf(view, id),
          task: taskShown(view, id, holding.claim) ?? null,
          standing: standingOf(presenceOf(tx, id)),
          worktree: holding.file.worktree || null,
          here: isHere(holding),
        })),
    );
  const weave = claimedWeave(tx, file);
  const authors = (weave ? sharesBy(weave) : []).map(
    ({ share: { id, mark, branch, conflict }, added, removed, lines, removedAt, file: whole }) => {
      const marks = {
        inferred: mark === "inferred",
        inherited: mark === "inherited",
        branch: branch ?? null,
        conflict: conflict ?? false,
      };
      return {
        instance_id: id,
        label: labelOf(view, id),
        ...marks,
        added,
        removed,
        lines,
        removed_at: removedAt,
        file: whole ?? null,
      };
    },
  );
  const claim = view.claims.get(file);
  const reserver = claim && reserverOf(tx, claim);
  const waits = view.waits.filter(({ files, until }) => until > tx.now && files.map(fileKey).includes(fileKey(file)));
  const toucher = lastWrite?.instance_id;
  return {
    path: file.path,
    holders,
    authors,
    reserved_by: reserver ? labelOf(view, reserver) : null,
    waiting: waits.map(({ session }) => labelOf(view, session)),
    last_touched:
      lastWrite && toucher ? { instance_id: toucher, label: labelOf(view, toucher), time: lastWrite.time } : null,
  };
}

function standingOf(presence: Presence): "live" | "stale" | "ended" {
  return isPresent(presence) ? "live" : presence === "stale" ? "stale" : "ended";
}
