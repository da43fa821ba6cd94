import { basename, join } from "node:path";
import { lines, type Outcome, opaque, type ProgramCall, type Table, UNSEEN } from "../call.ts";
import { kindAt, target } from "../files.ts";
import { Options } from "../options.ts";
import { discard, type GitCall, type Subcommand } from "./invocation.ts";
import { Repository } from "./repository.ts";

export const HOUSEKEEPING: Table<Subcommand> = {
  // These change only what is inside `.git`.
  "branch tag remote notes reflog fetch gc prune repack fsck update-ref symbolic-ref hash-object write-tree commit-tree":
    () => UNSEEN,
  config: ({ args, repository }) => {
    const { operands } = new Options(args, "f|file= type=");
    const [key, value] = operands.slice(operands[0] === "set" ? 1 : 0);
    if (key !== undefined && value !== undefined) repository.pending.config.set(key.toLowerCase(), value);
    return UNSEEN;
  },
  worktree,
  // They run hooks or other programs. Being listed saves asking git whether they are aliases.
  "push submodule bisect sparse-checkout format-patch archive bundle mergetool difftool filter-branch": opaque,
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
  // Without force, git removes only a worktree that has nothing uncommitted.
  if (action !== "remove" || word === undefined || !options.has("force")) return opaque(git);
  const listing = lines(git.repository.ask(["worktree", "list", "--porcelain"]) ?? "");
  const linked = listing.flatMap((line) => /^worktree (.*)/.exec(line)?.[1] ?? []).slice(1);
  const path = kindAt(git, word, true) === "directory" ? target(git, word, true)?.path : undefined;
  const cwd = linked.find((root) => root === path) ?? linked.find((root) => root.endsWith(`/${word}`));
  const repository =
    cwd === undefined ? undefined : Repository.open(git, { cwd, pathspecModes: [], config: new Map() });
  if (repository) discard({ ...git, repository }, repository.changes());
  return opaque(git);
}
