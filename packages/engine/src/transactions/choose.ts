import { authorsOf } from "@abreast/changes";
import {
  type Choice,
  type ChosenFile,
  changedFiles,
  ownersOf,
  type Party,
  partyOf,
  requirePermission,
  requirePlaces,
  shareOf,
  type Transaction,
  versionAlone,
} from "@abreast/coord";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { hasUtf8Name, type Selection } from "@abreast/git";
import { quotedFiles } from "@abreast/render";
import type { Access } from "../access/access.ts";
import { usageError } from "../errors.ts";
import { selectionOf } from "../versions.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { preview } from "./submit.ts";

/** Whose changes a command is about, and where. */
export interface Operands {
  /** Instance ids, `person` and `unknown`. Empty when nobody was named. */
  ids: string[];
  /** Files and folders, from the worktree's root, which is the empty string. */
  paths: string[];
}

/** Some authors' changes, apart from everyone else's. */
export interface Chosen {
  authors: Party[];
  selection: Selection;
  /** Those in which they have changes. */
  files: ChosenFile[];
  /** The paths in which some of those changes are theirs only by inference. */
  inferred: string[];
  /** The paths with changes of `unknown`'s that were not chosen. Those may be the same authors'. */
  unknown: string[];
}

/** Throws if the caller may not commit them, or they depend on another's. It stores nothing. */
export function chooseChanges(
  workspace: Workspace,
  caller: Caller | undefined,
  operands: Operands,
  purpose: "view" | "commit",
): Chosen {
  const actor = caller?.id ?? PERSON;
  const choice = choiceOf(workspace, caller, operands);
  return preview(workspace, caller, (tx, access) => {
    const all = filesInHead(tx, access, actor, choice);
    if (purpose === "commit") requirePermission(tx, actor, purpose, choice.ids, all);
    requirePlaces(tx, all);
    const files = all.filter(({ chosen }) => chosen.length > 0);
    const pathsWhere = (accepts: (file: ChosenFile) => boolean): string[] =>
      all.filter(accepts).map(({ file }) => file.path);
    return {
      authors: choice.ids.map((id) => partyOf(tx, id)),
      selection: selectionOf(
        access,
        files.map((file) => ({ ...file, version: versionAlone(tx, file) })),
      ),
      files,
      inferred: pathsWhere(({ chosen }) => chosen.some((author) => shareOf(author).mark === "inferred")),
      unknown: pathsWhere(
        ({ weave, chosen }) => ownersOf(authorsOf(weave)).includes(UNKNOWN) && !ownersOf(chosen).includes(UNKNOWN),
      ),
    };
  });
}

/** With no name, a session means its own work. A person has to say whose. */
export function choiceOf(
  { checkout }: Workspace,
  caller: Caller | undefined,
  { ids, paths }: Operands,
): Choice & { ids: string[] } {
  const [own] = caller ? [[caller.id]] : [];
  const named = ids.length > 0 ? ids : own;
  if (!named) throw usageError("Say whose changes: a session's name, person or unknown.", "See agents status.");
  return { worktree: checkout.worktree.name, ids: named, paths };
}

/** The changed files that a patch on this worktree's HEAD can hold. The others that were chosen are warned of. */
export function filesInHead(tx: Transaction, access: Access, actor: string, choice: Choice): ChosenFile[] {
  const obstacleTo = ({ file }: ChosenFile): string => {
    if (tx.view.claims.get(file)?.repository) return "in a submodule or a nested repository";
    return hasUtf8Name(access.files.pathOf(file) ?? "") ? "" : "with a name that is not UTF-8";
  };
  const byObstacle = Map.groupBy(changedFiles(tx, actor, choice), obstacleTo);
  for (const [obstacle, files] of byObstacle) {
    const left = files.flatMap(({ file, chosen }) => (obstacle && chosen.length > 0 ? file : []));
    if (left.length > 0) access.problems.add(`Files ${obstacle} are left out: ${quotedFiles(left)}.`);
  }
  return byObstacle.get("") ?? [];
}
