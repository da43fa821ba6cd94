import { basename, dirname, join, resolve } from "node:path";
import { fileKey, sessionsCalled, type View } from "@abreast/coord";
import { Access, type Caller, CliError, fileAt, type Operands, type Workspace } from "@abreast/engine";
import { PERSON, UNKNOWN } from "@abreast/events-v3";
import { realPath, statOf } from "@abreast/git";
import { hookIsCurrentEnough } from "@abreast/install";
import { quoted, quotedPath } from "@abreast/render";
import { sessionCalled } from "./caller.ts";
import type { CommandLine } from "./parse.ts";

/** As in git, paths follow `--`, and a word that is no name but is a path needs no `--`. */
export function operandsOf(
  workspace: Workspace,
  caller: Caller | undefined,
  { before, after }: Pick<CommandLine, "before" | "after">,
  alsoKnown: readonly string[] = [],
): Operands {
  requireCurrentHook(workspace);
  const view = workspace.store.peek((state) => state);
  const isName = (word: string): boolean =>
    ["me", PERSON, UNKNOWN].includes(word) || sessionsCalled(view, word).length > 0;
  const [names, paths] = [before.filter(isName), [...before.filter((word) => !isName(word)), ...after]];
  const unknown = paths.find(
    (word) => !isKnownPath(workspace, view, word) && !alsoKnown.includes(placeOf(workspace, word)),
  );
  if (unknown !== undefined) {
    throw after.includes(unknown)
      ? new CliError(`There is no file or folder ${quotedPath(unknown)}.`)
      : new CliError(`${quoted(unknown)} is neither a session's name nor a path.`, "See agents list --all.");
  }
  return {
    ids: [...new Set(names.map((name) => authorCalled(view, caller, name)))],
    paths: paths.map((path) => placeOf(workspace, path)),
  };
}

export function authorCalled(view: View, caller: Caller | undefined, name: string): string {
  if (name === "me") return caller?.id ?? PERSON;
  return name === PERSON || name === UNKNOWN ? name : sessionCalled(view, name).id;
}

/** A file or folder of this worktree. A link is the link itself, as in git. */
export function placeOf({ checkout }: Workspace, argument: string): string {
  const absolute = resolve(argument);
  const isLink = statOf(absolute)?.isSymbolicLink() && !argument.endsWith("/");
  const real = isLink ? join(realPath(dirname(absolute)), basename(absolute)) : realPath(absolute);
  const file = argument === "" ? undefined : fileAt(checkout, real);
  if (file?.worktree === checkout.worktree.name) return file.path;
  throw new CliError(`${quotedPath(argument)} is outside ${file ? "this worktree" : "the checkout"}.`);
}

function isKnownPath(workspace: Workspace, view: View, word: string): boolean {
  if (statOf(resolve(word))) return true;
  const file = { worktree: workspace.checkout.worktree.name, path: placeOf(workspace, word) };
  const key = fileKey(file);
  return (
    view.claims.list().some(({ file }) => `${fileKey(file)}/`.startsWith(`${key}/`)) ||
    new Access(workspace.checkout, { readOnly: true })
      .uncommitted(file.worktree)
      .some(({ path }) => `${path}/`.startsWith(`${file.path}/`))
  );
}

export function requireCurrentHook({ checkout }: Workspace): void {
  if (hookIsCurrentEnough(checkout)) return;
  throw new CliError(
    "The installed hook is from an earlier release, and does not record who wrote which line.",
    "Run agents init.",
  );
}
