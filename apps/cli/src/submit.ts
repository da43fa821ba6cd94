import type { Workspace } from "@abreast/checkout";
import { CliError, codeOf, dryRun, isReadOnly, messageOf, worldOf } from "@abreast/checkout";
import { applyRequest, joinAs, type Request, type Result, Transaction } from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import { renderRejection } from "@abreast/render";
import { leaveRequest, pendingRequests } from "./backlog/requests.ts";
import type { Caller } from "./caller.ts";
import { commandFormatFor } from "./command-format.ts";
import { log } from "./output.ts";

const WAIT_MS = 5000;

/** `requested`: the state could not be written from here, and the caller's next hook will make the change. */
export interface Submitted<R> {
  value: R;
  requested: boolean;
}

/** Makes a change for a session or a person, or throws the reason why it cannot be made. */
export function submit(workspace: Workspace, caller: Caller | undefined, request: Request): Submitted<Accepted> {
  return submitAnd(workspace, caller, request, (_, result) => result);
}

type Accepted = Exclude<Result, { rejection: object }>;

/** As `submit`, and `then` reads the view that results. */
export function submitAnd<R>(
  workspace: Workspace,
  caller: Caller | undefined,
  request: Request,
  then: (tx: Transaction, result: Accepted) => R,
): Submitted<R> {
  const decide = (tx: Transaction): R => {
    if (caller) joinAs(tx, caller.client, caller.id);
    const result = applyRequest(tx, caller?.id ?? PERSON, request);
    if (!result.rejection) return then(tx, result);
    throw new CliError(renderRejection(result.rejection, commandFormatFor(workspace.checkout, process.cwd())));
  };
  try {
    // A stop follows `status` within moments, and drains then.
    return { value: (request.command === "status" ? publish : commit)(workspace, decide), requested: false };
  } catch (error) {
    if (!caller || !cannotWrite(error)) throw error;
  }

  const earlier = pendingRequests(workspace, caller.id);
  const value = dryRun(workspace, (tx) => {
    joinAs(tx, caller.client, caller.id);
    for (const pending of earlier) applyRequest(tx, caller.id, pending);
    return decide(tx);
  });
  leaveRequest(workspace, { client: caller.client, session: caller.id, request });
  return { value, requested: true };
}

export function publish<R>({ checkout, settings, store }: Workspace, decide: (tx: Transaction) => R): R {
  const world = worldOf(checkout);
  const now = Date.now();
  const result = store.publish((draft) => decide(new Transaction(draft, world, settings, now)), {
    deadline: now + WAIT_MS,
  });
  for (const problem of new Set(world.problems)) log.warn(problem);
  return result;
}

/** Publishes, then drains if the lease is free. */
export function commit<R>(workspace: Workspace, decide: (tx: Transaction) => R): R {
  const result = publish(workspace, decide);
  try {
    workspace.store.drain(Date.now());
  } catch (error) {
    // What was published is safe, and a later drain takes it.
    if (!cannotWrite(error)) log.warn(`The ledger could not be drained: ${messageOf(error)}`);
  }
  return result;
}

export function cannotWrite(error: unknown): boolean {
  return isReadOnly(error) || codeOf(error) === "LOCK_TIMEOUT";
}

/** What a command prints: what it did, or what it has asked for. */
export function outcome({ requested }: { requested: boolean }, done: string, asked: string): string {
  return requested ? `Requested: ${asked}. Your next hook applies it, and tells you if it cannot.` : done;
}
