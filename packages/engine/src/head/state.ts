import { Repository, type Worktree } from "@abreast/git";
import { Declined } from "../problems.ts";

/** HEAD must not move from under a merge or a rebase, nor a commit take its half-made changes. */
export function requireNoOperation({ root, gitDir }: Worktree): void {
  const command = new Repository(root).refs.unfinishedCommand(gitDir);
  if (command) throw new Declined({ why: "git_in_progress", command });
}
