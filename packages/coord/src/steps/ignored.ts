import { authorsOf, type Edit, record, type Weave, weaveOf } from "@abreast/changes";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import type { Reading } from "../access.ts";
import { changeId } from "../change.ts";
import type { Suspect } from "../claims/attribution.ts";
import { distinct, fileFields, fileKey, fileOf } from "../files.ts";
import { isLive } from "../session.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, FileRef } from "../view.ts";
import { updateOf, writes } from "../writers.ts";
import { heirsOf, type Observation } from "./damage.ts";
import { reportDamage } from "./drops.ts";
import { recall } from "./recall.ts";
import { addStep, latestStepId, type NewStep, weaveIn } from "./step.ts";
import { judgeStep } from "./store.ts";

// What git ignores is in no change and has no claim. But what an edit tool wrote there is still somebody's work, so it
// has steps, and its author is told when it is lost.

/** Records the ignored files that these calls wrote with an edit tool, and any change to those that were so written. */
export function reviewIgnored(tx: Transaction, closed: readonly Suspect[]): void {
  const { view, access } = tx;
  const edits = closed.filter(({ call, outcome }) => call.action === "edit" && outcome === "succeeded");
  const written = edits.flatMap(({ call, touches }) =>
    touches.map(({ file }) => file).filter((file) => !writes(call, file)),
  );
  const changed = Object.entries(view.ignored).flatMap(([key, { stamp }]) =>
    access.stamp(fileOf(key)) === stamp ? [] : fileOf(key),
  );
  for (const file of distinct([...written, ...changed])) {
    const by = view.claims.get(file) || updateOf(tx, file) ? undefined : writerOf(tx, file, closed);
    if (!by) continue;
    const reading = access.read(file);
    const weave = weaveIn(tx, view.ignored[fileKey(file)]?.step) ?? weaveOf(file.path, undefined);
    const plain: Edit = { weave, next: reading.version, author: by.author, how: by.how };
    const edit = by.suspect?.call.action === "edit" ? plain : recall(tx, file, plain, undefined);
    const seen = { ...record(edit), file, before: edit.weave, reading, by, committed: [], isEdit: true };
    const { step, damage } = judgeStep(tx, seen, []);
    const disturbances = damage.disturbances.filter(({ how }) => how !== "changed");
    reportDamage(tx, file, keepIgnored(tx, file, step, reading), { ...damage, disturbances });
  }
}

/** Stores a step of an ignored file, which is looked after for as long as it has a session's lines. */
export function keepIgnored(tx: Transaction, file: FileRef, next: NewStep, { state }: Pick<Reading, "state">): string {
  const step = addStep(tx, latestStepId(tx.view, file), next);
  const isWork = heirsOf(tx, authorsOf(next.weave)).some((owner) => owner !== PERSON && owner !== UNKNOWN);
  tx.emit(PERSON, { type: "step.kept", ...fileFields(file), step, stamp: isWork ? state.stamp : undefined });
  return step;
}

/** An ignored file as it is now. What no step explains is the person's. */
export function ignoredWeave(tx: Transaction, file: FileRef): Weave {
  const weave = weaveIn(tx, tx.view.ignored[fileKey(file)]?.step) ?? weaveOf(file.path, undefined);
  return record({ weave, next: tx.access.read(file).version, author: PERSON, how: "correct" }).weave;
}

/** Undefined while a call that may be writing the file is still open. */
function writerOf(tx: Transaction, file: FileRef, closed: readonly Suspect[]): Observation["by"] | undefined {
  const touchesOf = ({ touches }: Suspect) => touches.filter((touch) => fileKey(touch.file) === fileKey(file));
  const mayWrite = ({ action, worktree, invokesCli }: Call): boolean =>
    worktree === file.worktree && (action === "shell" || action === "script") && !invokesCli;
  const editor = closed.findLast((call) => call.outcome === "succeeded" && touchesOf(call).length > 0);
  const commands = closed.filter(({ call }) => mayWrite(call));
  const open = Object.values(tx.view.sessions)
    .filter((session) => isLive(session, tx.now, tx.settings.freshnessMs))
    .flatMap(({ id, calls }) =>
      calls.filter((call) => mayWrite(call) || call.action === "edit").map((call) => ({ session: id, call })),
    );

  const suspect = editor ?? commands[0];
  if (!suspect) return open.length > 0 ? undefined : { author: PERSON, how: "correct" };
  const rivals = editor ? [] : [...commands, ...open.filter(({ call }) => mayWrite(call))];
  if (rivals.some(({ session }) => session !== suspect.session)) return { author: UNKNOWN, how: "overwrite" };
  const isQuoted = editor !== undefined && touchesOf(editor).every(({ how }) => how !== undefined);
  const author = changeId({ owner: suspect.session, turn: suspect.call.turn });
  // A call's paths leave out ignored files. A session that cleans away its own means to, as if it had named them.
  const call = editor ? suspect.call : { ...suspect.call, paths: [file.path] };
  return { author, how: isQuoted ? "edit" : "overwrite", suspect: { ...suspect, call } };
}
