import { writersOf } from "./calls.ts";
import type { Situation } from "./claims/authors.ts";
import type { Finding } from "./claims/judge.ts";
import type { FileRef } from "./view.ts";

/** A command of ours that is changing working files, or their authors. To everyone else it is like an open call. */
export interface OpenUpdate {
  /** A session, or `person`. */
  by: string;
  worktree: string;
  paths: ReadonlySet<string>;
  /** `preparing`: it has changed nothing yet. `cut_short`: it was killed half-way, and the next command undoes it. */
  state: "preparing" | "writing" | "cut_short";
}

/** The update that may have written this file, and has yet to record it. Until then, the file's changes are nobody's edit. */
export function updateOf({ updates = [] }: Situation, file: FileRef): OpenUpdate | undefined {
  return updates.find((update) => update.state !== "preparing" && covers(update, file));
}

/** Who has the file to themselves for the moment: the peers whose calls are writing it, and any update. */
export function busyWith(situation: Situation, actor: string, file: FileRef, rule: Finding["rule"]): Finding[] {
  const { view, now, updates = [] } = situation;
  const finding = (id: string, reason: Finding["reason"]): Finding => ({ id, ruling: "busy", reason, rule, file });
  return [
    ...writersOf(view, file, now).flatMap((id) => (id === actor ? [] : finding(id, "busy"))),
    ...updates
      .filter((update) => covers(update, file))
      .map(({ by, state }) => finding(by, state === "cut_short" ? state : "updating")),
  ];
}

function covers({ worktree, paths }: OpenUpdate, file: FileRef): boolean {
  return worktree === file.worktree && paths.has(file.path);
}
