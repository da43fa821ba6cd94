export { Access } from "./access/access.ts";
export { ancestorPids } from "./ancestors.ts";
export { assignChanges } from "./assign.ts";
export type { BranchNews } from "./branch/branches.ts";
export { applyBranch, type BranchReport, rebaseBranch, unapplyBranch } from "./branch/commands.ts";
export { type AppliedBranch, listBranches } from "./branch/list.ts";
export type { BranchProblem } from "./branch/problems.ts";
export { type PushReport, pushBranch } from "./branch/push.ts";
export type { Merged, Place, Work } from "./branch/tree.ts";
export { advanceHead } from "./commit/advance.ts";
export { type CommitReport, commitChanges, treeKeyOf } from "./commit/commit.ts";
export { makeCommit, type PreparedCommit } from "./commit/make.ts";
export { readMessage, subjectOf, tidyMessage } from "./commit/message.ts";
export type { CommitProblem, Doubt, Spared } from "./commit/problems.ts";
export { gitDiffOf, type Patch, patchesOf } from "./diff.ts";
export { type DiscardReport, discardChanges } from "./discard.ts";
export { CliError, remedyFor, usageError } from "./errors.ts";
export { clearFailures, recentFailures, recordFailure } from "./failures.ts";
export { inTurn, moveHead, untilDone, waitForIndex } from "./head/move.ts";
export { serveMove } from "./head/mover.ts";
export { changesFromHead, commitsLost } from "./history.ts";
export { commandsOf } from "./hook/command-names.ts";
export { type Answer, handle, type Occasion } from "./hook/handle.ts";
export { guard } from "./hook/lazy-guard.ts";
export { migrateIfDue, repairState, tidy, tidyIsDue, verifyState } from "./housekeeping.ts";
export { jsoncTree, lineAt, readJsonc } from "./jsonc.ts";
export type { LockfileProblem } from "./lockfiles/problems.ts";
export { needsMigration } from "./migration.ts";
export { fileAt } from "./places.ts";
export { Declined, type Problem } from "./problems.ts";
export { pathsReached } from "./pull/incoming.ts";
export { planPull } from "./pull/plan.ts";
export {
  fetchUpstream,
  type Rebased,
  rebaseOnto,
  runPullHook,
  type Upstream,
} from "./pull/upstream.ts";
export { type Restored, type RestoreProblem, restorable, restore } from "./restore.ts";
export { type Omission, type Outset, type RunResult, runCommand } from "./run.ts";
export { lookUpName, noSuchName } from "./selection/names.ts";
export type { Dependency, SelectionProblem } from "./selection/problems.ts";
export type { Leftovers, Selected } from "./selection/select.ts";
export { select } from "./selection/select.ts";
export { type Address, sendMessage } from "./send.ts";
export { loadSettings, usableSettings } from "./settings.ts";
export { begin, currentState, dryRun, stateAtAGlance } from "./transactions/begin.ts";
export { leaveRequest, recordRequests } from "./transactions/left-requests.ts";
export { recordSignals } from "./transactions/left-signals.ts";
export { operate, storing } from "./transactions/rewrite.ts";
export { cannotWrite, commit, preview, publish, submit, submitAnd } from "./transactions/submit.ts";
export { concludeUpdates } from "./update/conclude.ts";
export type { UpdateProblem } from "./update/problems.ts";
export { inQueue, requireNoOperation } from "./update/queue.ts";
export { type Update, update } from "./update/update.ts";
export { selectionOf } from "./versions.ts";
export { type Caller, openStore, requireCheckout, type Workspace, workspaceAt } from "./workspace.ts";
