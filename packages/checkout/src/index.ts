export { Access } from "./access/access.ts";
export { ancestorPids } from "./ancestors.ts";
export { Removals } from "./authors/removals.ts";
export { advanceHead } from "./commit/advance.ts";
export { type Branch, moveBranch, openBranch, updateFor } from "./commit/branch.ts";
export { readMessage, subjectOf, tidyMessage } from "./commit/message.ts";
export { makeCommit, type PreparedCommit } from "./commit/prepare.ts";
export { CliError, codeOf, isReadOnly, messageOf, remedyFor, usageError } from "./errors.ts";
export { clearFailures, recentFailures, recordFailure } from "./failures.ts";
export { fileAt, hasUtf8Name, stampOf, statOf, writeTarget } from "./files.ts";
export { askGit, runGit, setGitDeadline } from "./git.ts";
export { inTurn, moveHead, untilDone, waitForIndex } from "./head/move.ts";
export { headRef, requireNoOperation, resolveCommit } from "./head/state.ts";
export { changesFromHead, commitsLost } from "./history.ts";
export { tidy, tidyIsDue } from "./housekeeping.ts";
export { jsoncTree, lineAt, readJsonc } from "./jsonc.ts";
export { type Checkout, findCheckout, nearestCheckout, realPath, type Worktree, worktreeNamed } from "./locate.ts";
export { patchBetween } from "./patch.ts";
export { type DraftFile, draftFile, replaceFile } from "./private-file.ts";
export { runInTree } from "./private-tree/command.ts";
export { removePrivateTrees } from "./private-tree/slots.ts";
export { type PrivateTree, type Progress, withPrivateTree } from "./private-tree/tree.ts";
export { processOf } from "./processes.ts";
export { pathsReached } from "./pull/incoming.ts";
export { planPull } from "./pull/plan.ts";
export {
  fetchUpstream,
  type Rebased,
  rebaseOnto,
  runPullHook,
  type Upstream,
} from "./pull/upstream.ts";
export { chooseCopy } from "./rescue/choice.ts";
export { Copies, type Copy, copiesOf } from "./rescue/copies.ts";
export { keepCopy, putBack } from "./rescue/put-back.ts";
export type { Selection } from "./selection.ts";
export { loadSettings, usableSettings } from "./settings.ts";
export { begin, currentState, dryRun } from "./transactions.ts";
export { unstage } from "./unstage.ts";
export { requireRoom, selectionOf, writeVersion } from "./versions.ts";
export { openStore, openWorkspace, requireCheckout, type Workspace } from "./workspace.ts";
