import { authorsOf } from "@abreast/changes";
import { makerOfCommit, ownersOf, partiesOf } from "@abreast/coord";
import type { Caller } from "@abreast/engine";
import {
  CliError,
  fetchUpstream,
  inTurn,
  moveHead,
  operate,
  pathsReached,
  planPull,
  preview,
  type Rebased,
  rebaseOnto,
  requireNoOperation,
  runPullHook,
  select,
  storing,
  type Upstream,
  untilDone,
  type Workspace,
  waitForIndex,
} from "@abreast/engine";
import { Repository } from "@abreast/git";
import { type PullReport, quoted, renderCommitConflict, renderPull, renderPullConflicts } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";

type Carried = Pick<PullReport, "carried" | "merged" | "renamed" | "unstaged">;

export default defineCommand({
  meta: { name: "pull", description: "Pull with a rebase, and carry everyone's uncommitted changes over" },
  args: sessionFlag,
  async run({ args }) {
    const workspace = openWorkspace();
    const { worktree } = workspace.checkout;
    const caller = callerOf(workspace, args.session);
    const requireIdle = (): void => requireNoOperation(worktree);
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
  const from = new Repository(root).refs.resolve("HEAD");
  if (new Repository(root).refs.current() !== upstream.branch)
    throw new CliError("The branch was switched meanwhile. Nothing was changed.");
  const rebased = rebaseOnto(root, from, upstream);
  if ("subject" in rebased) {
    const maker = preview(workspace, caller, (tx) => makerOfCommit(tx, name, rebased.commit));
    throw new CliError(renderCommitConflict({ ...rebased, author: maker?.label ?? rebased.author }));
  }
  if (rebased.tip === from) return () => print(`Already up to date with ${quoted(upstream.name)}.`);

  const carried = moveTo(workspace, caller, from, rebased);
  if (!carried) return undefined;
  const pulled = Number(
    new Repository(root).ask(["rev-list", "--count", upstream.commit, ...(from ? [`^${from}`] : [])]),
  );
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
      paths.length > 0
        ? select(tx, access, { worktree: worktree.name, paths, doubt: "shown", needs: "include" }).files
        : [];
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
        const left = ownersOf(weaves.flatMap(authorsOf));
        const merged = ownersOf(files.flatMap(({ chosen }) => chosen)).filter((id) => !left.includes(id));
        const still = weaves.flatMap((weave) => (authorsOf(weave).length > 0 ? weave.path : []));
        carried = { carried: still, merged: partiesOf(tx, merged), renamed, unstaged };
        return storing(worktree.name, weaves, "pull");
      },
    };
  });
  return carried;
}
