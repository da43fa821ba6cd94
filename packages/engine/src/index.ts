export { Access } from "./access/access.ts";
export { ancestorPids } from "./ancestors.ts";
export type { BranchProblem } from "./branch/problems.ts";
export { advanceHead } from "./commit/advance.ts";
export { type Branch, moveBranch, openBranch, updateFor } from "./commit/branch.ts";
export { readMessage, subjectOf, tidyMessage } from "./commit/message.ts";
export { makeCommit, type PreparedCommit } from "./commit/prepare.ts";
export type { CommitProblem } from "./commit/problems.ts";
export { CliError, remedyFor, usageError } from "./errors.ts";
export { clearFailures, recentFailures, recordFailure } from "./failures.ts";
export { inTurn, moveHead, untilDone, waitForIndex } from "./head/move.ts";
export { serveMove } from "./head/mover.ts";
export { changesFromHead, commitsLost } from "./history.ts";
export { type Answer, handle, type Occasion } from "./hook/handle.ts";
export { guard } from "./hook/lazy-guard.ts";
export { migrateIfDue, tidy, tidyIsDue, verifyState } from "./housekeeping.ts";
export { jsoncTree, lineAt, readJsonc } from "./jsonc.ts";
export type { LockfileProblem } from "./lockfiles/problems.ts";
export { needsMigration } from "./migration.ts";
export { patchBetween } from "./patch.ts";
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
export { type Address, sendMessage } from "./send.ts";
export { loadSettings, usableSettings } from "./settings.ts";
export { begin, currentState, dryRun, stateAtAGlance } from "./transactions/begin.ts";
export { type Chosen, choiceOf, chooseChanges, filesInHead, type Operands } from "./transactions/choose.ts";
export { leaveRequest, recordRequests } from "./transactions/left-requests.ts";
export { recordSignals } from "./transactions/left-signals.ts";
export { operate, storing } from "./transactions/rewrite.ts";
export { cannotWrite, commit, preview, publish, submit, submitAnd } from "./transactions/submit.ts";
export { unstage } from "./unstage.ts";
export { concludeUpdates } from "./update/conclude.ts";
export type { UpdateProblem } from "./update/problems.ts";
export { requireNoOperation } from "./update/queue.ts";
export { type Update, update } from "./update/update.ts";
export { selectionOf } from "./versions.ts";
export { type Caller, openStore, requireCheckout, type Workspace, workspaceAt } from "./workspace.ts";
