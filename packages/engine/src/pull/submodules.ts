import { existsSync } from "node:fs";
import { join } from "node:path";
import { Repository } from "@abreast/git";
import { Declined } from "../problems.ts";

// With `submodule.recurse`, git moves each submodule to the commit that the new HEAD names. One that stayed behind would
// look like a change, and the next `git commit -a` would take the move back.

/** Throws if git would have to move one of these submodules from under uncommitted changes. */
export function requireMovableSubmodules(git: Repository, moving: readonly string[]): void {
  if (moving.length === 0 || !recurses(git)) return;
  const hasChanges = (path: string): boolean =>
    existsSync(join(git.root, path, ".git")) &&
    new Repository(join(git.root, path)).ask(["status", "--porcelain", "--untracked-files=no"]) !== "";
  const paths = moving.filter(hasChanges);
  if (paths.length > 0) throw new Declined({ why: "submodule_has_changes", paths });
}

/** Gives what git said, if it could not move them. A pull rebases the own commits of every submodule, and a switch moves only these. */
export function moveSubmodules(git: Repository, moving: readonly string[], how: "rebase" | "checkout") {
  if ((how === "checkout" && moving.length === 0) || !recurses(git)) return undefined;
  const command = ["--literal-pathspecs", "submodule", "--quiet", "update", "--recursive", `--${how}`, "--"];
  const { ok, stderr } = git.run(how === "checkout" ? [...command, ...moving] : command);
  return ok || moving.length === 0 ? undefined : stderr;
}

function recurses(git: Repository): boolean {
  return git.config("submodule.recurse", "bool") === "true";
}
