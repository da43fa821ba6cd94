import { reassign } from "@abreast/changes";
import {
  alterChange,
  type ChangeId,
  type Choice,
  changesIn,
  choose,
  ownersOf,
  type Party,
  partyOf,
  type Request,
  type Rewrite,
  requirePermission,
} from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import { Declined } from "./problems.ts";
import { update } from "./update/update.ts";
import type { Caller, Workspace } from "./workspace.ts";

/** Makes the chosen changes `to`'s beyond doubt, and tells `to`. */
export function assignChanges(
  workspace: Workspace,
  caller: Caller | undefined,
  choice: Choice,
  to: string,
): { to: Party; paths: string[] } {
  const actor = caller?.id ?? PERSON;
  const given = (id: ChangeId): ChangeId => alterChange(id, { owner: to, doubt: undefined, inherited: undefined });
  const moves = (id: ChangeId): boolean => id !== given(id);
  return update(workspace, caller, (tx) => {
    const all = choose(tx, actor, choice);
    const files = all.files.filter(({ chosen }) => chosen.some(moves));
    const entries = all.entries.filter(({ change }) => moves(change));
    const moving = changesIn(all).filter(moves);
    if (moving.length === 0) throw new Declined({ why: "nothing_to_assign", to: partyOf(tx, to) });
    requirePermission(tx, actor, "assign", ownersOf(moving));

    const rewrites = files.map(
      ({ file, weave, chosen }): Rewrite => ({
        file,
        cause: "assign",
        weave: reassign(weave, (id) => (chosen.includes(id) ? given(id) : id)),
      }),
    );
    const paths = [...files, ...entries].map(({ file }) => file.path);
    const assigned: Request = {
      command: "assign",
      to,
      paths,
      entries: entries.map(({ file, change }) => ({ file, change: given(change) })),
    };
    return { update: { files: rewrites, requests: [assigned] }, to: partyOf(tx, to), paths };
  });
}
