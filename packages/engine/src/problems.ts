import type { BranchProblem } from "./branch/problems.ts";
import type { CommitProblem } from "./commit/problems.ts";
import type { LockfileProblem } from "./lockfiles/problems.ts";
import type { PullProblem } from "./pull/problems.ts";
import type { RestoreProblem } from "./restore.ts";
import type { SelectionProblem } from "./selection/problems.ts";
import type { UpdateProblem } from "./update/problems.ts";
import type { SetupProblem } from "./workspace.ts";

/** Why a command did nothing, as facts. packages/render has the words. */
export type Problem =
  | SelectionProblem
  | RestoreProblem
  | BranchProblem
  | CommitProblem
  | LockfileProblem
  | PullProblem
  | SetupProblem
  | UpdateProblem;

export class Declined extends Error {
  constructor(readonly problem: Problem) {
    super(problem.why);
  }
}
