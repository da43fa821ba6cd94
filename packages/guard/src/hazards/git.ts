import { lookUp, type Table } from "../call.ts";
import type { GitCall } from "../git/invocation.ts";
import { isHead, namesRevision } from "../git/revisions.ts";
import { noteDropsByRef } from "../git/stash.ts";
import { Options } from "../options.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import { COMMITS, fillIndex, noteCommit, takeFiles } from "./commits.ts";
import { asOfNow, moveBranch, rewrite, stateOf, switchTo } from "./revisions.ts";

const UPSTREAM = "@{upstream}";

/** The subcommands that move branches, or drop other refs. */
const BRANCHES: Table<(git: GitCall) => void> = {
  reset,
  rebase,
  pull,
  branch,
  push,
  "checkout switch": checkout,
  "update-ref": updateRef,
  reflog: (git) => {
    const options = new Options(git.args, "n|dry-run all expire= expire-unreachable=");
    const emptiesAll = options.has("all") && /^(now|all)$/.test(options.value("expire") ?? "");
    if (!options.has("dry-run")) noteDropsByRef(git, emptiesAll ? ["stash"] : options.operands);
  },
  "filter-branch filter-repo": (git) => {
    const [, base] = git.args.map((arg) => /^([^\s.]\S*?)\.\.\w*$/.exec(arg)).findLast(Boolean) ?? [];
    rewrite(git, stateOf(git).head, [base ? asOfNow(git, base) : UNKNOWN]);
  },
  worktree: (git) => {
    const options = new Options(git.args, "b= B= reason=");
    for (const name of options.values("B")) moveBranch(git, name, options.operands[2] ?? "HEAD");
  },
  fetch: (git) => {
    const options = new Options(git.args, "f|force depth=");
    for (const refspec of options.operands.slice(1)) {
      const [, plus, name] = /^(\+?)[^:]*:([^*]+)$/.exec(refspec) ?? [];
      if (name && (plus || options.has("force"))) moveBranch(git, name, UNKNOWN);
    }
  },
};

/** Notes what a git command would do to commits. */
export function noteGit(git: GitCall): void {
  (lookUp(BRANCHES, git.subcommand) ?? lookUp(COMMITS, git.subcommand))?.(git);
}

function reset(git: GitCall): void {
  const options = new Options(git.args, "soft hard keep merge p|patch pathspec-from-file=");
  const [revision = "HEAD", ...paths] = options.operands;
  if (options.separator === 0 || options.has("patch", "pathspec-from-file")) return;
  const isRevision = options.separator !== undefined || options.has("soft", "hard", "keep", "merge");
  if (!isRevision && !/[~^]/.test(revision) && !namesRevision(git, revision)) return;
  if (paths.length > 0) return void takeFiles(git, revision, paths, {});
  const { loose } = stateOf(git);
  if (loose && !isKnown(revision)) noteCommit(git, { contents: loose.contents });
  if (!options.has("soft")) fillIndex(git, undefined);
  if (!isHead(revision)) moveBranch(git, "HEAD", revision);
}

function rebase(git: GitCall): void {
  const options = new Options(
    git.args,
    `onto= root s|strategy= X|strategy-option= x|exec= i|interactive|f|force-rebase|no-ff|signoff|autosquash|replays
    continue|abort|skip|quit|edit-todo|show-current-patch|idle`,
  );
  if (options.has("idle")) return;
  const [upstream = UPSTREAM, name] = options.has("root") ? [undefined, ...options.operands] : options.operands;
  if (name !== undefined) switchTo(git, name);
  // With `--onto`, what the upstream has and the new base lacks is dropped.
  const base = asOfNow(git, options.value("onto")?.replace(/.*\.\.\..*/, upstream) ?? upstream);
  const replaysAll = options.has("replays", "exec", "onto", "root") || !isKnown(base);
  rewrite(git, stateOf(git).head, options.has("root") ? [] : [base], replaysAll ? {} : { unlessItHas: base });
}

function pull(git: GitCall): void {
  const options = new Options(git.args, "r|rebase=? ff-only s|strategy= X|strategy-option= depth=");
  const given = options.setting("rebase");
  const setting = given === undefined ? git.repository.config("pull.rebase") : (options.value("rebase") ?? `${given}`);
  if (options.has("ff-only") || /^(false|no|off|0|)$/i.test(setting ?? "")) return;
  const [remote, name] = options.operands;
  // Whether there is anything to rebase onto shows only once it has fetched.
  rewrite(git, stateOf(git).head, [name ? `${remote}/${name}` : UPSTREAM], { uncertain: true });
}

function branch(git: GitCall): void {
  const options = new Options(git.args, "f|force d|delete D m|move M c|copy C r|remotes t|track=? u|set-upstream-to=");
  const { operands } = options;
  const forced = options.has("force", "D", "M", "C");
  const [name = "", start = "HEAD"] = operands;
  if (options.has("remotes", "set-upstream-to")) return;
  if (options.has("delete", "D")) {
    for (const doomed of forced ? operands : []) moveBranch(git, doomed);
  } else if (options.has("move", "M", "copy", "C")) {
    if (forced) moveBranch(git, operands.at(-1) ?? "", operands.at(-2) ?? "HEAD");
  } else if (forced) moveBranch(git, name, start);
  else stateOf(git).branches.set(name, asOfNow(git, start));
}

function checkout(git: GitCall): void {
  const options = new Options(git.args, "b|c|create= orphan= B|C|force-create= t|track=? conflict= p|patch");
  const [revision, ...paths] = options.operands;
  const replaced = options.value("force-create");
  if (replaced !== undefined) moveBranch(git, replaced, revision ?? "HEAD");
  const moveEveryone = (start: string, to?: string): void => {
    if (!git.simulation.inPrivateTree) git.simulation.hazards.add({ kind: "switch", root: git.repository.root, to });
    switchTo(git, start);
  };
  if (options.has("orphan")) moveEveryone(UNKNOWN);
  else if (options.has("create", "force-create")) moveEveryone(revision ?? "HEAD", replaced);
  else if (revision === undefined || options.separator === 0 || options.has("patch")) return;
  else if (paths.length > 0) takeFiles(git, revision, paths, { inTree: true, overlay: true });
  else if (!isHead(revision) && (git.subcommand === "switch" || namesRevision(git, revision)))
    moveEveryone(revision, revision);
}

function updateRef(git: GitCall): void {
  const options = new Options(git.args, "d m= stdin");
  const [ref = "", revision] = options.operands;
  if (options.has("d")) noteDropsByRef(git, [ref]);
  if (options.has("stdin")) {
    for (const [, action, name = "", to] of git.stdin.drain().matchAll(/^(update|delete) (\S+) ?(\S*)/gm)) {
      moveBranch(git, name, action === "update" ? to : undefined);
    }
  }
  if (ref !== "HEAD" && !ref.startsWith("refs/heads/") && isKnown(ref)) return;
  const isCurrent = !ref.startsWith("refs/") || git.repository.ask(["symbolic-ref", "-q", "HEAD"])?.trim() === ref;
  if (isCurrent && revision !== undefined && !options.has("d")) {
    const contents = isKnown(revision) ? { tree: revision, restaged: [] } : stateOf(git).loose?.contents;
    noteCommit(git, { contents, onCurrentBranch: ref === "HEAD" && !stateOf(git).switched });
  }
  moveBranch(git, isCurrent ? "HEAD" : ref, options.has("d") ? undefined : revision);
}

function push(git: GitCall): void {
  const options = new Options(git.args, "f|force force-with-lease=? d|delete n|dry-run o|push-option= repo=");
  const [remote = "", ...refspecs] = options.operands;
  const forced = options.has("force", "force-with-lease");
  if (options.has("dry-run")) return;
  if (forced && refspecs.length === 0) rewrite(git, "@{push}", [stateOf(git).head]);
  for (const refspec of refspecs) {
    const [, plus, source = "", target = source] = /^(\+?)([^:]*)(?::(.*))?$/s.exec(refspec) ?? [];
    const name = target.replace(/^refs\/heads\//, "");
    const tip = name === "HEAD" ? "@{push}" : `refs/remotes/${remote}/${name}`;
    if (remote === ".") {
      if (forced || plus || source === "") moveBranch(git, name, source || undefined);
    } else if (options.has("delete") || source === "") rewrite(git, tip, [], { aside: `${remote}/${name}` });
    else if (forced || plus) rewrite(git, tip, [asOfNow(git, source)]);
  }
}
