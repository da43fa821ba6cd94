import { baseOf, carry, currentOf, isSameVersion, type Version, type Weave, weaveOf } from "@abreast/changes";
import { type EntryChange, fileMode, Repository, sameEntry } from "@abreast/git";
import type { HeadMove } from "../head/mover.ts";
import { asStored, fileOf, mergeVersions, versionAt, withContent } from "../head/versions.ts";
import { planWrite } from "../head/working-file.ts";
import { type FileConflict, type Incoming, incomingChanges, obstacles } from "./incoming.ts";
import { branchCommitsByPath, withoutMerged } from "./merged-branches.ts";

export interface PullPlan {
  move: HeadMove;
  conflicts: FileConflict[];
  /** The new weave of each uncommitted file that upstream has changed. */
  weaves: Weave[];
  renamed: { from: string; to: string }[];
  /** Earlier versions of uncommitted files, which were staged and do not apply on upstream. */
  unstaged: { path: string; blob: string }[];
}

/** A file that has uncommitted or staged changes, and that upstream has changed too. */
interface Contested {
  change: Incoming;
  /** Where the changes go: the same file, or the one that upstream has renamed it to. */
  target: EntryChange;
  weave: Weave;
  next: Weave;
  staged: EntryChange | undefined;
}

/** Works out every file and index entry before any changes. Undefined if a file is no longer as its weave has it. */
export function planPull(
  pull: Pick<HeadMove, "worktree" | "from" | "to" | "reason">,
  uncommitted: ReadonlyMap<string, Weave>,
): PullPlan | undefined {
  const { worktree, from, to } = pull;
  const { root } = worktree;
  const { staged, unmerged } = new Repository(root).index.changesFrom(from);
  const isChanged = (path: string): boolean => uncommitted.has(path) || staged.has(path);
  const incoming = incomingChanges(root, from, to, isChanged);
  const conflicts = [
    ...obstacles(root, incoming, uncommitted),
    ...unmerged.map((path): FileConflict => ({ path, cause: "staged" })),
  ];
  const plan: PullPlan = {
    move: { ...pull, entries: [], files: [] },
    conflicts,
    weaves: [],
    renamed: [],
    unstaged: [],
  };

  const contested = [...incoming.values()].filter(({ path }) => isChanged(path));
  const branches = contested.length > 0 ? branchCommitsByPath(root) : undefined;
  const settled: EntryChange[] = [];
  for (const change of contested) {
    const { path, before, renamedTo } = change;
    const stored = uncommitted.get(path);
    const weave = stored ? withContent(root, stored, from) : weaveOf(path, versionAt(root, path, before));
    const target = (renamedTo && currentOf(weave) && !isChanged(renamedTo) && incoming.get(renamedTo)) || change;
    const start = withoutMerged(root, weave, branches?.get(path) ?? [], from ? `${from}..${to}` : to);
    const carried = carry(start, versionAt(root, target.path, target.after, currentOf(weave)));
    if (carried.conflicts.length > 0) {
      conflicts.push({ path, cause: carried.conflicts.flatMap(({ authors }) => authors) });
      continue;
    }
    const file = { change, target, weave, next: { ...carried.weave, path: target.path }, staged: staged.get(path) };
    planEntries(plan, file);
    if (!planFiles(plan, file) && conflicts.length === 0) return undefined;
    settled.push(...new Set([change, target]));
  }
  // Git checks out the rest, and leaves alone what it takes to be the same before and after.
  plan.move.checkOutFrom = new Repository(root).objects.writeTree(from, settled);
  return plan;
}

function planFiles({ move, weaves, renamed }: PullPlan, { weave, next }: Contested): boolean {
  const write = (path: string, from: Version | undefined, to: Version | undefined): boolean => {
    if (isSameVersion(from, to)) return true;
    const planned = planWrite(move.worktree.root, path, from, to);
    if (planned) move.files.push(planned);
    return planned !== undefined;
  };
  weaves.push(asStored(next));
  if (next.path === weave.path) return write(weave.path, currentOf(weave), currentOf(next));
  renamed.push({ from: weave.path, to: next.path });
  weaves.push(weaveOf(weave.path, undefined));
  return write(next.path, undefined, currentOf(next)) && write(weave.path, currentOf(weave), undefined);
}

/** What was staged stays staged, on top of upstream's version. */
function planEntries(plan: PullPlan, { change, target, weave, next, staged }: Contested): void {
  const { worktree, entries } = plan.move;
  const { root } = worktree;
  const { path } = change;
  let { after } = target;
  if (staged && !sameEntry(staged.after, after)) {
    const ours = versionAt(root, path, staged.after, currentOf(weave));
    const merged = isSameVersion(ours, currentOf(weave))
      ? { version: currentOf(next), conflicts: false }
      : mergeVersions(path, { base: baseOf(weave), ours, theirs: baseOf(next) });
    const isSubmodule = [staged.after, after].some((entry) => entry && !fileMode(entry));
    if (!merged.conflicts && !isSubmodule)
      after = new Repository(root).objects.storeFile(fileOf(target.path, merged.version), after);
    else if (isSameVersion(baseOf(weave), currentOf(weave))) plan.conflicts.push({ path, cause: "staged" });
    else if (staged.after) plan.unstaged.push({ path, blob: staged.after.id });
  }
  if (target === change) entries.push({ path, after, staged });
  else entries.push({ path, staged }, { path: target.path, after });
}
