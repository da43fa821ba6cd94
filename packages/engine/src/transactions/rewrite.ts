import { currentOf, type Weave } from "@abreast/changes";
import {
  applyRequest,
  type FileRef,
  joinAs,
  type Request,
  type Rewrite,
  requireNoWriters,
  type Transaction,
} from "@abreast/coord";
import { isReadOnly, PERSON } from "@abreast/events-v3";
import { hasUtf8Name } from "@abreast/git";
import { quotedPath } from "@abreast/render";
import type { Access } from "../access/access.ts";
import { CliError } from "../errors.ts";
import { type Copies, copiesOf } from "../rescue/copies.ts";
import { keepCopy } from "../rescue/put-back.ts";
import { requireRoom, writeVersion } from "../versions.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { leaveRequest, sandboxCopies } from "./left-requests.ts";
import { commit, type Decide, preview } from "./submit.ts";

/** A change to the working tree that a command of ours is about to make. */
export interface Operation {
  /** The files that it may write. */
  files: readonly FileRef[];
  /** Makes the change, saving in `copies` what it replaces, and gives the requests that record it. */
  perform(copies: Copies): Request[];
}

/**
 * Makes a change while no hook can record anything, so that none takes it for damage and no peer's write begins.
 * `plan` may run twice, and changes nothing. In a sandbox, the records are left for the next hook.
 */
export function operate<R extends Operation>(workspace: Workspace, caller: Caller | undefined, plan: Decide<R>): R {
  const actor = caller?.id ?? PERSON;
  const decide = (tx: Transaction, access: Access) => {
    if (caller) joinAs(tx, caller.client, caller.id);
    const operation = plan(tx, access);
    requireNoWriters(tx, actor, operation.files);
    return { tx, access, operation };
  };
  let hasBegun = false;
  try {
    return commit(workspace, decide, ({ tx, access, operation }) => {
      hasBegun = true;
      const requests = operation.perform(copiesOf(workspace.checkout));
      access.git.forgetHeads();
      for (const request of requests) applyRequest(tx, actor, request);
    }).operation;
  } catch (error) {
    if (!caller || hasBegun || !isReadOnly(error)) throw error;
  }
  const { operation } = preview(workspace, caller, decide);
  for (const request of operation.perform(sandboxCopies(workspace.checkout)))
    leaveRequest(workspace, { client: caller.client, session: caller.id, request });
  return operation;
}

/** The operation that makes each file as its new weave has it. If one cannot be, this throws before any is written. */
export function rewriting(access: Access, rewrites: Rewrite[]): Operation {
  const changing = rewrites.filter(({ file, weave }) => !Bun.deepEquals(currentOf(weave), access.read(file).version));
  // Removals come first, since a file may take the place of a folder, or a folder that of a file.
  const { removing = [], writing = [] } = Object.groupBy(changing, ({ weave }) =>
    currentOf(weave) ? "writing" : "removing",
  );
  const leaving = new Set(removing.map(({ file }) => file.path));
  for (const { file } of writing) requireRoom(access, file, leaving);
  const steps = [...removing, ...writing].map(({ file, weave, discards }) => {
    const { state, version } = access.read(file);
    if (!hasUtf8Name(access.files.pathOf(file) ?? ""))
      throw new CliError(`The name of ${quotedPath(file.path)} is not UTF-8, so nothing was done.`, "Leave it out.");
    if (version && !state.digest)
      throw new CliError(
        `${quotedPath(file.path)} is too large to keep a copy of, so nothing was done.`,
        "Leave it out.",
      );
    const label = discards
      ? ({ file, reason: "discarded", owner: discards.authors[0] } as const)
      : ({ file, reason: "replaced" } as const);
    return { label, stamp: state.stamp, write: writeVersion(access, { file, weave, version: currentOf(weave) }) };
  });
  return {
    files: changing.map(({ file }) => file),
    perform(copies) {
      const moved = steps.find(({ label, stamp }) => access.stamp(label.file) !== stamp);
      if (moved)
        throw new CliError(`${quotedPath(moved.label.file.path)} has just changed, so nothing was done.`, "Try again.");
      for (const { label } of steps) keepCopy(copies, label, access.files.pathOf(label.file) ?? "");
      for (const { write } of steps) write();
      return rewrites.length > 0 ? [{ command: "rewrite", rewrites }] : [];
    },
  };
}

/** The request that records files which are already as these weaves have them. */
export function storing(worktree: string, weaves: readonly Weave[]): Request[] {
  const rewrites = weaves.map((weave) => ({ file: { worktree, path: weave.path }, weave }));
  return rewrites.length > 0 ? [{ command: "rewrite", rewrites }] : [];
}
