import { applyRequest, joinAs, Moment, type Request, type Result } from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import { renderRejection } from "@abreast/render";
import { leaveRequest, pendingRequests } from "./backlog/requests.ts";
import type { Caller } from "./caller.ts";
import { imagine } from "./current.ts";
import { CliError, codeOf, isReadOnly, messageOf } from "./errors.ts";
import { log } from "./output.ts";
import { voiceFor } from "./voice.ts";
import type { Workspace } from "./workspace.ts";
import { worldOf } from "./world/world.ts";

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
  then: (moment: Moment, result: Accepted) => R,
): Submitted<R> {
  const decide = (moment: Moment): R => {
    if (caller) joinAs(moment, caller.client, caller.id);
    const result = applyRequest(moment, caller?.id ?? PERSON, request);
    if (!result.rejection) return then(moment, result);
    throw new CliError(renderRejection(result.rejection, voiceFor(workspace.checkout, process.cwd())));
  };
  try {
    // A stop follows `status` within moments, and drains then.
    return { value: (request.command === "status" ? publish : commit)(workspace, decide), requested: false };
  } catch (error) {
    if (!caller || !cannotWrite(error)) throw error;
  }

  const earlier = pendingRequests(workspace, caller.id);
  const value = imagine(workspace, (moment) => {
    joinAs(moment, caller.client, caller.id);
    for (const pending of earlier) applyRequest(moment, caller.id, pending);
    return decide(moment);
  });
  leaveRequest(workspace, { client: caller.client, session: caller.id, request });
  return { value, requested: true };
}

export function publish<R>({ checkout, settings, store }: Workspace, decide: (moment: Moment) => R): R {
  const world = worldOf(checkout);
  const now = Date.now();
  const result = store.publish((draft) => decide(new Moment(draft, world, settings, now)), { deadline: now + WAIT_MS });
  for (const problem of new Set(world.problems)) log.warn(problem);
  return result;
}

/** Publishes, then drains if the lease is free. */
export function commit<R>(workspace: Workspace, decide: (moment: Moment) => R): R {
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
