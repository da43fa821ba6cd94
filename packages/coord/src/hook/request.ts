import { beforeScript, closeCall, reactivate } from "../claims/calls.ts";
import { judge, type Verdict } from "../claims/judge.ts";
import { type Conflict, names } from "../claims/standing.ts";
import { filesWritten, keepWhatIsAtRisk, takeClaims } from "../claims/take.ts";
import { pastCallKey } from "../fold/sessions.ts";
import type { Plan, Touch } from "../plan.ts";
import { inSameGroup, labelOf } from "../session.ts";
import type { Capabilities, ReportedCall } from "../signal.ts";
import type { Transaction } from "../transaction.ts";
import type { Call, FileRef, Session } from "../view.ts";
import { repeatedCall } from "./pairing.ts";
import { type Remark, remarksOn } from "./remarks.ts";

export type Objection =
  | { rule: "claim"; harm: Touch; conflicts: Conflict[] }
  | { rule: "stash"; owner: string; label: string; task?: string };

export interface RequestDecision {
  refusal?: Objection;
  /** What would have been refused, had the guard been sure or been allowed to. */
  warning?: Objection;
  remarks: Remark[];
}

/** Records a requested call, judges it, and claims its files: all of them or none. */
export function request(
  tx: Transaction,
  session: Session,
  reported: ReportedCall,
  plan: Plan,
  hook: { capabilities: Capabilities; late: boolean; wasRefused?: boolean },
): RequestDecision {
  // Its result got past the lock first, and the call is on record already.
  if (hook.late && reported.id && session.pastCalls.includes(pastCallKey(reported))) return { remarks: [] };
  const verdict = judge(tx, session.id, plan.touches);
  const objection = objectionTo(tx, session, verdict, plan);
  const unsure = !hook.capabilities.linksSubagents && mayBeChildOfAll(tx, session, verdict.conflicts);
  const refuses = objection !== undefined && tx.settings.guard === "refuse" && !unsure;
  const refused = hook.late ? hook.wasRefused === true : refuses;

  const written = refused ? [] : filesWritten(tx, plan);
  const earlier = repeatedCall(session, reported);
  // An edit of another file is another call, whatever its id.
  const repeated = earlier?.action === "edit" && !written.every((file) => names(earlier, file)) ? undefined : earlier;
  const id = callId(tx, reported);
  // Before the call opens, so that it is not taken for the author of what had already changed.
  if (reported.action === "script" && !refused && !repeated && !hook.late)
    beforeScript(tx, session, { id, worktree: plan.worktree });
  const call = repeated ?? openCall(tx, session, reported, plan.worktree, written);
  if (objection && (refused || (!repeated && tx.settings.guard !== "off"))) {
    recordObjection(tx, session, call, objection, refused);
  }
  if (refused) {
    closeCall(tx, session, call, "refused");
    return { refusal: objection, remarks: [] };
  }
  if (repeated) return { remarks: [] };

  const remarks = remarksOn(tx, session, verdict, written);
  keepWhatIsAtRisk(tx, plan);
  takeClaims(tx, session, call, plan, verdict, unsure);
  if (written.length > 0) reactivate(tx, session);
  return tx.settings.guard === "off" ? { remarks: [] } : { warning: objection, remarks };
}

export function openCall(
  tx: Transaction,
  session: Session,
  call: ReportedCall,
  worktree: string,
  files: FileRef[],
): Call {
  const paths = files.filter((file) => file.worktree === worktree).map(({ path }) => path);
  const { id } = tx.emit(session.id, {
    type: "tool.requested",
    tool_call_id: callId(tx, call),
    tool: call.tool,
    action: call.action,
    worktree: worktree || undefined,
    paths: paths.length > 0 ? paths : undefined,
    command_hash: call.commandHash,
    invokes_cli: call.invokesCli || undefined,
    moves_head: call.movesHead || undefined,
    alias: call.alias || undefined,
  });
  const opened = session.calls.at(-1);
  if (opened?.event !== id) throw new Error(`the call ${id} did not open`);
  return opened;
}

function callId({ now }: Transaction, { id, commandHash, tool }: ReportedCall): string {
  return id ?? `${commandHash ?? tool}-${now.toString(36)}`;
}

function objectionTo({ view }: Transaction, session: Session, verdict: Verdict, plan: Plan): Objection | undefined {
  if (verdict.harm) return { rule: "claim", harm: verdict.harm, conflicts: verdict.conflicts };
  const owner = plan.stashes
    .map((commit) => view.stashes[commit])
    .find((id) => id && !inSameGroup(view, id, session.id));
  return owner ? { rule: "stash", owner, label: labelOf(view, owner), task: view.sessions[owner]?.task } : undefined;
}

/** Whether an unlinked session could be the subagent of every holder in its way. */
function mayBeChildOfAll({ view }: Transaction, session: Session, conflicts: Conflict[]): boolean {
  const mayBeChild = (child: Session | undefined, parent: Session | undefined): boolean =>
    child?.unannounced === true &&
    !child.parent &&
    parent?.client === child.client &&
    parent.calls.some((call) => call.action === "delegate");
  return (
    conflicts.length > 0 &&
    conflicts.every(
      ({ holder }) => mayBeChild(session, view.sessions[holder]) || mayBeChild(view.sessions[holder], session),
    )
  );
}

function recordObjection(tx: Transaction, session: Session, call: Call, objection: Objection, refused: boolean): void {
  const over =
    objection.rule === "stash"
      ? { rule: "stash", holders: [objection.owner], paths: [] }
      : {
          rule: objection.harm.kind,
          holders: objection.conflicts.map(({ holder }) => holder),
          paths: objection.conflicts.flatMap(({ files }) => files.map(({ path }) => path)).slice(0, 20),
        };
  const verdict = refused ? "refused" : "warned";
  tx.emit(session.id, { type: "guard.objected", tool_call_id: call.id, verdict, ...over }, call.event);
}
