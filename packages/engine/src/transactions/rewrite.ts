import type { Weave } from "@abreast/changes";
import {
  applyRequest,
  type FileRef,
  joinAs,
  Rejected,
  type Request,
  type Rewrite,
  type Transaction,
  writesInProgress,
} from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import type { Access } from "../access/access.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { commit, type Decide } from "./submit.ts";

interface Operation {
  files: readonly FileRef[];
  /** Makes the change, and gives the requests that record it. */
  perform(): Request[];
}

/** Makes a change while no hook can record anything. `plan` may run twice, and changes nothing. */
export function operate(workspace: Workspace, caller: Caller | undefined, plan: Decide<Operation>): void {
  const actor = caller?.id ?? PERSON;
  const decide = (tx: Transaction, access: Access) => {
    if (caller) joinAs(tx, caller.client, caller.id);
    const operation = plan(tx, access);
    const conflicts = writesInProgress(tx, actor, operation.files);
    if (conflicts.length > 0) throw new Rejected({ why: "held", conflicts });
    return { tx, access, operation };
  };
  commit(workspace, decide, ({ tx, access, operation }) => {
    const requests = operation.perform();
    access.git.forgetHeads();
    for (const request of requests) applyRequest(tx, actor, request);
  });
}

/** The request that records files which are already as these weaves have them. */
export function storing(worktree: string, weaves: readonly Weave[], cause: Rewrite["cause"]): Request[] {
  const rewrites = weaves.map((weave) => ({ file: { worktree, path: weave.path }, weave, cause }));
  return rewrites.length > 0 ? [{ command: "rewrite", rewrites }] : [];
}
