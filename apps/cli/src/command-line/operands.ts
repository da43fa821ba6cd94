import { basename, dirname, join, resolve } from "node:path";
import { type Choice, type FileRef, isUnder, type View } from "@abreast/coord";
import {
  Access,
  type Caller,
  Declined,
  fileAt,
  lookUpName,
  namesOf,
  noSuchName,
  type Workspace,
} from "@abreast/engine";
import { realPath, statOf } from "@abreast/git";
import { quoted, usageError } from "@abreast/render";
import type { ArgsDef } from "citty";
import type { CommandLine } from "./parse.ts";

// How a command line says whose changes it is about.

export const namesOperand = {
  names: { type: "positional", required: false, description: "Whose changes. By default, your own" },
} as const satisfies ArgsDef;

export const pathsOperand = {
  paths: { type: "positional", required: false, description: "After --: only these files and folders" },
} as const satisfies ArgsDef;

export const turnsFlag = {
  turns: { type: "string", valueHint: "count", description: "Only that session's last turns that changed something" },
} as const satisfies ArgsDef;

export const newFlag = {
  new: { type: "boolean", description: "Only what is on no branch, as commit would take it" },
} as const satisfies ArgsDef;

export const doubtFlags = {
  inferred: { type: "boolean", description: "Take the changes in doubt that may be this author's" },
  "no-inferred": { type: "boolean", description: "Leave the changes in doubt" },
} as const satisfies ArgsDef;

/** What the command does unless a flag says otherwise. With `everyone`, a person who names nobody means all authors. */
type Defaults = Pick<Choice, "doubt" | "needs" | "onlyNew" | "turns"> & { everyone?: boolean };

/** The choice that the names, the paths and those of the flags above that the command has add up to. */
export function choiceIn(
  workspace: Workspace,
  caller: Caller | undefined,
  line: CommandLine,
  { everyone, ...defaults }: Defaults,
): Choice {
  const isSet = (flag: string): boolean => (line.values(flag).at(-1) ?? "false") !== "false";
  if (isSet("inferred") && isSet("no-inferred")) throw usageError("Give --inferred or --no-inferred, not both.");
  const turns = turnsIn(line) ?? defaults.turns;
  const { owners, branches, paths } = operandsOf(workspace, caller, line);
  const isNamed = owners.length + branches.length > 0;
  if (!isNamed && !caller && (!everyone || turns)) {
    const who = turns ? "a session's name" : "a session's name, person or unknown";
    throw usageError(`Say whose changes: ${who}.`, "See agents status.");
  }
  if (branches.length > 0 && line.values("turns").length > 0)
    throw usageError("--turns is for a session, not a branch.");
  return {
    worktree: workspace.checkout.worktree.name,
    owners: isNamed ? owners : caller && [caller.id],
    branches,
    paths,
    turns,
    onlyNew: defaults.onlyNew || isSet("new"),
    doubt: isSet("inferred") ? "take" : isSet("no-inferred") ? "leave" : defaults.doubt,
    needs: isSet("partial") ? "leave" : defaults.needs,
  };
}

function turnsIn({ values }: CommandLine): number | undefined {
  const text = values("turns").at(-1);
  if (text === undefined || /^0*[1-9]\d*$/.test(text)) return text === undefined ? text : Number(text);
  throw usageError(`--turns takes a whole number from 1, and ${quoted(text)} is none.`);
}

/** As in git, paths follow `--`, and a word that is no name but is a path needs no `--`. */
export function operandsOf(
  workspace: Workspace,
  caller: Caller | undefined,
  { before, after }: Pick<CommandLine, "before" | "after">,
): { owners: string[]; branches: string[]; paths: string[] } {
  const worktree = workspace.checkout.worktree.name;
  if (before.length + after.length === 0) return { owners: [], branches: [], paths: [] };
  const view = workspace.store.peek((state) => state);
  const names = before.map((word) => lookUpName(view, worktree, caller, word));
  const words = [...before.filter((_, at) => !names[at]), ...after];
  const isKnown = knownPaths(workspace, view);
  const unknown = words.find((word) => !isKnown(word));
  if (unknown !== undefined) {
    if (after.includes(unknown)) throw new Declined({ why: "no_such_path", path: unknown });
    throw noSuchName(view, worktree, unknown, { mayBePath: true });
  }
  return {
    owners: [...new Set(names.flatMap((name) => (name && "owner" in name ? name.owner : [])))],
    branches: [...new Set(names.flatMap((name) => (name && "branch" in name ? name.branch : [])))],
    paths: words.flatMap((word) => placesOf(workspace, word)),
  };
}

/** A session, `person` or `unknown`. */
export function authorCalled(view: View, caller: Caller | undefined, word: string): string {
  const name = lookUpName(view, undefined, caller, word);
  if (name && "owner" in name) return name.owner;
  throw noSuchName(view, undefined, word);
}

/** A file or folder of this worktree, by each name that it has or had. A link is the link itself, as in git. */
export function placesOf(workspace: Workspace, argument: string): string[] {
  const { checkout } = workspace;
  const absolute = resolve(argument);
  const isLink = statOf(absolute)?.isSymbolicLink() && !argument.endsWith("/");
  const real = isLink ? join(realPath(dirname(absolute)), basename(absolute)) : realPath(absolute);
  const file = argument === "" ? undefined : fileAt(checkout, real);
  if (file?.worktree === checkout.worktree.name) return namesOf(workspace, file);
  throw new Declined({ why: "outside", path: argument, isInCheckout: file !== undefined });
}

/** A path that is not on disk is known if something has been deleted there. */
function knownPaths(workspace: Workspace, view: View): (word: string) => boolean {
  const worktree = workspace.checkout.worktree.name;
  const access = new Access(workspace.checkout, { readOnly: true });
  return (word) => {
    if (statOf(resolve(word))) return true;
    const places = placesOf(workspace, word);
    const isThere = (file: FileRef): boolean => file.worktree === worktree && isUnder(file.path, places);
    return view.claims.list().some(({ file }) => isThere(file)) || access.uncommitted(worktree).some(isThere);
  };
}
