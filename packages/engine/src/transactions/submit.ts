import { applyRequest, type FileRef, joinAs, type Request, type Transaction } from "@abreast/coord";
import { codeOf, isReadOnly, messageOf, PERSON } from "@abreast/events-v3";
import { Access } from "../access/access.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { begin, dryRun } from "./begin.ts";
import { leaveRequest, pendingRequests } from "./left-requests.ts";

const WAIT_MS = 5000;

export type Decide<R> = (tx: Transaction, access: Access) => R;

/** `requested`: the state could not be written from here, and the caller's next hook will make the change. */
export interface Submitted<R> {
  value: R;
  requested: boolean;
}

/** Makes a change for a session or a person, or throws the reason why it cannot be made. */
export function submit(workspace: Workspace, caller: Caller | undefined, request: Request): Submitted<FileRef[]> {
  return submitAnd(workspace, caller, request, (_, files) => files);
}

/** As `submit`, and `then` reads the view that results. */
export function submitAnd<R>(
  workspace: Workspace,
  caller: Caller | undefined,
  request: Request,
  then: (tx: Transaction, files: FileRef[]) => R,
): Submitted<R> {
  const decide = (tx: Transaction): R => {
    if (caller) joinAs(tx, caller.client, caller.id);
    return then(tx, applyRequest(tx, caller?.id ?? PERSON, request));
  };
  try {
    // A stop follows `status` within moments, and drains then.
    return { value: (request.command === "status" ? publish : commit)(workspace, decide), requested: false };
  } catch (error) {
    if (!caller || !cannotWrite(error)) throw error;
  }
  const value = preview(workspace, caller, decide);
  leaveRequest(workspace, { client: caller.client, session: caller.id, request });
  return { value, requested: true };
}

/** Decides without storing anything, as if the requests that the caller has left had been applied. */
export function preview<R>(workspace: Workspace, caller: Caller | undefined, decide: Decide<R>): R {
  const earlier = caller ? pendingRequests(workspace, caller.id) : [];
  return dryRun(workspace, (tx, access) => {
    if (caller && earlier.length > 0) joinAs(tx, caller.client, caller.id);
    for (const pending of earlier) applyRequest(tx, caller?.id ?? PERSON, pending);
    const result = decide(tx, access);
    for (const problem of access.problems) workspace.warn(problem);
    return result;
  });
}

/** `underLock` runs once, after what was decided has been appended, and what it emits is stored too. */
export function publish<R>(workspace: Workspace, decide: Decide<R>, underLock?: (result: R) => void): R {
  const access = new Access(workspace.checkout);
  const result = workspace.store.publish((draft) => decide(begin(workspace, access, draft, Date.now()), access), {
    get deadline() {
      return Date.now() + WAIT_MS;
    },
    published: underLock,
  });
  for (const problem of access.problems) workspace.warn(problem);
  return result;
}

/** Publishes, then drains if the lease is free. */
export function commit<R>(workspace: Workspace, decide: Decide<R>, underLock?: (result: R) => void): R {
  const result = publish(workspace, decide, underLock);
  try {
    workspace.store.drain(Date.now());
  } catch (error) {
    // What was published is safe, and a later drain takes it.
    if (!cannotWrite(error)) workspace.warn(`The ledger could not be drained: ${messageOf(error)}`);
  }
  return result;
}

export function cannotWrite(error: unknown): boolean {
  return isReadOnly(error) || codeOf(error) === "LOCK_TIMEOUT";
}
