import { heirOf, ownersOf, partyOf } from "@abreast/coord";
import type { Caller } from "@abreast/engine";
import {
  advanceHead,
  type Branch,
  type Chosen,
  CliError,
  chooseChanges,
  filesInHead,
  inTurn,
  makeCommit,
  moveBranch,
  type Operands,
  openBranch,
  operate,
  type PreparedCommit,
  preview,
  readMessage,
  requireNoOperation,
  storing,
  subjectOf,
  submit,
  tidyMessage,
  untilDone,
  updateFor,
  usageError,
  type Workspace,
  waitForIndex,
} from "@abreast/engine";
import { messageOf, PERSON } from "@abreast/events-v3";
import { Repository } from "@abreast/git";
import { type CommitReport, oneLine, quoted, renderCommit, renderNothingToCommit } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { operandsOf } from "../command-line/operands.ts";
import { type CommandLine, commandLineOf } from "../command-line/parse.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { log, print } from "../output/print.ts";
import { treeProgress } from "../output/progress.ts";

interface Job {
  workspace: Workspace;
  caller: Caller | undefined;
  operands: Operands;
  message: string;
  branch: Branch | undefined;
}

export default defineCommand({
  meta: { name: "commit", description: "Commit one author's changes, and leave everyone else's" },
  args: {
    names: { type: "positional", required: false, description: "Whose changes. By default, your own" },
    paths: { type: "positional", required: false, description: "After --: only these files and folders" },
    message: { type: "string", alias: "m", valueHint: "text", description: "The message. Each one is a paragraph" },
    file: {
      type: "string",
      alias: "F",
      valueHint: "path",
      description: "Read the message from a file, or - for standard input",
    },
    branch: {
      type: "string",
      valueHint: "name",
      description: "Commit to this branch, and leave HEAD and the files alone",
    },
    ...sessionFlag,
  },
  async run(context) {
    const line = commandLineOf(context);
    const workspace = openWorkspace();
    const { checkout } = workspace;
    const { root } = checkout.worktree;
    const message = tidyMessage(root, messageIn(line));
    const caller = callerOf(workspace, context.args.session);
    const attempt = (): Promise<CommitReport | undefined> => {
      requireNoOperation(checkout.worktree);
      const branch = context.args.branch === undefined ? undefined : openBranch(root, context.args.branch);
      const operands = operandsOf(workspace, caller, line, branch?.paths);
      return commitOnce({ workspace, caller, operands, message, branch });
    };
    const report = await inTurn(checkout, log.info, () => untilDone(attempt));
    print(renderCommit(report, commandFormatFor(checkout, process.cwd())));
  },
});

function messageIn({ values }: CommandLine): string {
  const [texts, file] = [values("message"), values("file").at(-1)];
  if (file !== undefined && texts.length > 0) throw usageError("Give -m or -F, not both.");
  if (file === undefined && texts.length === 0) throw usageError("A commit needs a message: give -m TEXT or -F FILE.");
  return file === undefined ? texts.join("\n\n") : readMessage(file);
}

/** Undefined if plain git got in between. */
async function commitOnce(job: Job): Promise<CommitReport | undefined> {
  const { workspace, caller, operands, message, branch } = job;
  const { checkout, settings } = workspace;
  const { root } = checkout.worktree;
  const chosen = chooseChanges(workspace, caller, operands, "commit");
  const ids = chosen.authors.map(({ id }) => id).sort();
  if (branch) requireOwnBranch(job, branch, ids);
  const { selection, kept } = branch
    ? updateFor(root, branch, chosen.selection, operands.paths)
    : { selection: chosen.selection, kept: [] };
  const facts = { authors: chosen.authors, unknown: chosen.unknown, kept };
  if (selection.files.length === 0) {
    const where = { branch: branch?.last && branch.name, hasPaths: operands.paths.length > 0 };
    throw new CliError(renderNothingToCommit({ ...facts, ...where }, commandFormatFor(checkout, process.cwd())));
  }

  const progress = treeProgress();
  const privateTree = { key: ids.join(" "), link: settings.link, onProgress: progress.show };
  const request = { selection, message, branch: branch?.ref, privateTree, onTreeReady: progress.end };
  const commit = await makeCommit(checkout, request, (commit) => {
    const isMoved = branch ? moveBranch(root, branch, commit, ids) : moveHeadTo(job, commit, chosen);
    if (isMoved) record(job, commit, chosen);
    return isMoved;
  });
  if (!commit) return undefined;
  const paths = commit.changes.map(({ path }) => path).sort();
  return {
    ...facts,
    id: commit.id,
    subject: subjectOf(commit.message),
    branch: branch?.name ?? new Repository(root).refs.current()?.replace("refs/heads/", ""),
    movedHead: !branch,
    paths,
    inferred: chosen.inferred.filter((path) => paths.includes(path)),
    rewritten: commit.rewritten.map(({ path }) => path),
  };
}

/** Going on without one of a branch's authors would take that author's changes back out of the files they share. */
function requireOwnBranch({ workspace, caller }: Job, { name, last }: Branch, ids: string[]): void {
  if (!last) return;
  const others = preview(workspace, caller, (tx) =>
    ownersOf(last.authors.map((id) => heirOf(tx.view, id)))
      .filter((id) => !ids.includes(id))
      .map((id) => oneLine(partyOf(tx, id).label)),
  );
  if (others.length === 0) return;
  throw new CliError(
    `The branch ${quoted(name)} is someone else's: it holds the changes of ${others.join(" and ")}. Nothing was committed.`,
    "Give --branch a new name.",
  );
}

/** The commit stands whatever happens here, and the next hook finds what HEAD now contains. */
function record({ workspace, caller, branch }: Job, { id }: PreparedCommit, { files }: Chosen): void {
  const taken = branch ? undefined : files.map(({ file, chosen }) => ({ path: file.path, authors: ownersOf(chosen) }));
  try {
    submit(workspace, caller, { command: "commit", worktree: workspace.checkout.worktree.name, id, taken });
  } catch (error) {
    log.warn(`The commit was made, but who made it could not be recorded: ${messageOf(error)}`);
  }
}

function moveHeadTo({ workspace, caller }: Job, commit: PreparedCommit, chosen: Chosen): boolean {
  const { worktree } = workspace.checkout;
  const paths = commit.rewritten.map(({ path }) => path);
  waitForIndex(worktree);
  if (paths.length === 0) return advanceHead(worktree, commit, chosen, []) !== undefined;

  let isMoved = false;
  operate(workspace, caller, (tx, access) => {
    const uncommitted = filesInHead(tx, access, caller?.id ?? PERSON, { worktree: worktree.name, paths });
    return {
      files: paths.map((path) => ({ worktree: worktree.name, path })),
      perform() {
        const weaves = advanceHead(
          worktree,
          commit,
          chosen,
          uncommitted.map(({ weave }) => weave),
        );
        isMoved = weaves !== undefined;
        return storing(worktree.name, weaves ?? [], "commit");
      },
    };
  });
  return isMoved;
}
