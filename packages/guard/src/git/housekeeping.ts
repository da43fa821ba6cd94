import { basename, join } from "node:path";
import { lines, type Outcome, opaque, type ProgramCall, type Table, UNSEEN } from "../call.ts";
import { kindAt, remove, target } from "../files.ts";
import { Options } from "../options.ts";
import { discard, type GitCall, type Subcommand } from "./invocation.ts";
import { RepositoryModel } from "./repository.ts";
import { submodule } from "./submodules.ts";

export const HOUSEKEEPING: Table<Subcommand> = {
  // These change only what is inside `.git`.
  "branch tag remote notes reflog fetch push ls-remote gc prune repack fsck update-ref symbolic-ref hash-object write-tree commit-tree":
    () => UNSEEN,
  config: ({ args, repository }) => {
    const { operands } = new Options(args, "f|file= type=");
    const [key, value] = operands.slice(operands[0] === "set" ? 1 : 0);
    if (key !== undefined && value !== undefined) repository.pending.config.set(key.toLowerCase(), value);
    return UNSEEN;
  },
  worktree,
  submodule,
  // They run hooks or other programs. Being listed saves asking git whether they are aliases.
  "bisect sparse-checkout format-patch archive bundle mergetool difftool filter-branch": opaque,
};

/** Marks the new repository, so that later git commands in it are not taken for commands in the one around it. */
export function makesRepository(subcommand: string, call: ProgramCall): Outcome {
  const { operands } = new Options(call.args, "b|branch|initial-branch= o|origin= depth= c|config= template= filter=");
  const directory = subcommand === "init" ? (operands[0] ?? ".") : (operands[1] ?? basename(operands[0] ?? "", ".git"));
  const dotGit = target(call, join(directory, ".git"), true);
  if (dotGit?.kind === "missing") call.simulation.disk.put(dotGit.path, { kind: "directory" });
  return opaque(call);
}

function worktree(git: GitCall): Outcome {
  const options = new Options(git.args, "f|force");
  const [action, word] = options.operands;
  if (action !== "remove" || word === undefined) return opaque(git);
  const listing = git.repository.ask(["worktree", "list", "--porcelain"]);
  const linked = lines(listing ?? "")
    .flatMap((line) => /^worktree (.*)/.exec(line)?.[1] ?? [])
    .slice(1);
  const named = kindAt(git, word, true) === "directory" ? target(git, word, true)?.path : undefined;
  if (listing === undefined) git.simulation.reachEverything(git.simulation.git.failure("worktree"), "delete", named);
  const path = linked.find((root) => root === named) ?? linked.find((root) => root.endsWith(`/${word}`));
  const repository = path === undefined ? undefined : RepositoryModel.at(git, path);
  if (!repository) return opaque(git);
  const changes = repository.changes();
  // Without force, git removes only a worktree that has nothing uncommitted. Its ignored files go either way.
  if (options.has("force") || changes.every(({ doubt }) => doubt)) {
    discard({ ...git, repository }, changes);
    remove(git, { path: repository.root, kind: "directory", sweep: true });
  }
  return opaque(git);
}
