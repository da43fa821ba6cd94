import { authorsOf } from "@abreast/changes";
import {
  askGit,
  CliError,
  fetchUpstream,
  headRef,
  inTurn,
  moveHead,
  openWorkspace,
  pathsReached,
  planPull,
  type Rebased,
  rebaseOnto,
  requireNoOperation,
  resolveCommit,
  runPullHook,
  type Upstream,
  untilDone,
  type Workspace,
  waitForIndex,
} from "@abreast/checkout";
import { idsOf, makerOfCommit, partiesOf } from "@abreast/coord";
import { PERSON } from "@abreast/events-v3";
import { type PullReport, quoted, renderCommitConflict, renderPull, renderPullConflicts } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, sessionFlag } from "../command-line/arguments.ts";
import type { Caller } from "../command-line/caller.ts";
import { requireCurrentHook } from "../command-line/operands.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";
import { filesInHead } from "../transactions/choose.ts";
import { operate, storing } from "../transactions/rewrite.ts";
import { preview } from "../transactions/submit.ts";

type Carried = Pick<PullReport, "carried" | "merged" | "renamed" | "unstaged">;

export default defineCommand({
  meta: { name: "pull", description: "Pull with a rebase, and carry everyone's uncommitted changes over" },
  args: sessionFlag,
  async run({ args }) {
    const workspace = openWorkspace();
    requireCurrentHook(workspace);
    const { worktree } = workspace.checkout;
    const caller = callerOf(workspace, args.session);
    const requireIdle = (): void => requireNoOperation(worktree, "a pull would move HEAD from under it");
    const afterwards = await inTurn(workspace.checkout, log.info, () => {
      requireIdle();
      const upstream = fetchUpstream(worktree);
      return untilDone(() => {
        requireIdle();
        return pullOnce(workspace, caller, upstream);
      });
    });
    // An install in that hook should not hold up the next commit.
    afterwards();
  },
});

/** Gives what is left to do, or undefined if plain git or an edit got in between. */
function pullOnce(workspace: Workspace, caller: Caller | undefined, upstream: Upstream): (() => void) | undefined {
  const { root, name } = workspace.checkout.worktree;
  const from = resolveCommit(root, "HEAD");
  if (headRef(root) !== upstream.branch) throw new CliError("The branch was switched meanwhile. Nothing was changed.");
  const rebased = rebaseOnto(root, from, upstream);
  if ("subject" in rebased) {
    const maker = preview(workspace, caller, (tx) => makerOfCommit(tx, name, rebased.commit));
    throw new CliError(renderCommitConflict({ ...rebased, author: maker?.label ?? rebased.author }));
  }
  if (rebased.tip === from) return () => print(`Already up to date with ${quoted(upstream.name)}.`);

  const carried = moveTo(workspace, caller, from, rebased);
  if (!carried) return undefined;
  const pulled = Number(askGit(root, ["rev-list", "--count", upstream.commit, ...(from ? [`^${from}`] : [])]));
  return () => {
    print(renderPull({ ...rebased, ...carried, upstream: upstream.name, pulled }));
    runPullHook(root, from, rebased);
  };
}

function moveTo(workspace: Workspace, caller: Caller | undefined, from: string | undefined, { tip }: Rebased) {
  const { checkout } = workspace;
  const { worktree } = checkout;
  let carried: Carried | undefined;
  waitForIndex(worktree);
  operate(workspace, caller, (tx, access) => {
    const paths = pathsReached(
      worktree.root,
      from,
      tip,
      access.uncommitted(worktree.name).map(({ path }) => path),
    );
    const files =
      paths.length > 0 ? filesInHead(tx, access, caller?.id ?? PERSON, { worktree: worktree.name, paths }) : [];
    const plan = planPull(
      { worktree, from, to: tip, reason: "pull --rebase: agents pull" },
      new Map(files.map(({ weave }) => [weave.path, weave])),
    );
    if (plan?.conflicts.length) {
      const conflicts = plan.conflicts.map(({ path, cause }) => ({
        path,
        cause: Array.isArray(cause) ? partiesOf(tx, cause) : cause,
      }));
      throw new CliError(renderPullConflicts(conflicts, commandFormatFor(checkout, process.cwd())));
    }
    return {
      files: plan?.move.files.map(({ path }) => ({ worktree: worktree.name, path })) ?? [],
      perform() {
        if (!plan || !moveHead(plan.move)) return [];
        const { weaves, renamed, unstaged } = plan;
        const left = idsOf(weaves.flatMap(authorsOf));
        const merged = idsOf(files.flatMap(({ chosen }) => chosen)).filter((id) => !left.includes(id));
        const still = weaves.flatMap((weave) => (authorsOf(weave).length > 0 ? weave.path : []));
        carried = { carried: still, merged: partiesOf(tx, merged), renamed, unstaged };
        return storing(worktree.name, weaves);
      },
    };
  });
  return carried;
}
