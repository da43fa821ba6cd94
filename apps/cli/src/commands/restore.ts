import type { Copy } from "@abreast/checkout";
import {
  CliError,
  chooseCopy,
  copiesOf,
  dryRun,
  isReadOnly,
  openWorkspace,
  putBack,
  usageError,
  type Workspace,
  worldOf,
} from "@abreast/checkout";
import { type FileRef, fileKey, inSameGroup, judgeWrites, labelOf, type View } from "@abreast/coord";
import { quoted, quotedPath, renderCopies, renderRejection } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, fileArguments, sessionFlag } from "../arguments.ts";
import { sandboxCopies } from "../backlog/requests.ts";
import type { Caller } from "../caller.ts";
import { commandFormatFor } from "../command-format.ts";
import { print } from "../output.ts";
import { outcome, submit } from "../submit.ts";

export default defineCommand({
  meta: { name: "restore", description: "Bring back lost work from its rescue copy, saving what it replaces" },
  args: {
    paths: { type: "positional", required: false, description: "The files. With none, list what can be restored" },
    copy: { type: "string", valueHint: "id", description: "This copy from the list, not the likeliest one" },
    ...sessionFlag,
  },
  run({ args }) {
    const workspace = openWorkspace();
    const files = fileArguments(workspace.checkout, args._);
    if (args.copy !== undefined && files.length !== 1) throw usageError("--copy goes with exactly one file.");
    if (files.length === 0) print(listing(workspace));
    else restore(workspace, callerOf(workspace, args.session), files, args.copy);
  },
});

function listing({ checkout, store }: Workspace): string {
  const view = store.read();
  const world = worldOf(checkout, { readOnly: true });
  const rows = [...Map.groupBy(copiesOf(checkout).all(), ({ file }) => fileKey(file)).values()].flatMap((copies) => {
    const current = copies[0] && world.tree.state(copies[0].file).digest;
    const latestHeld = copies.find(({ reason }) => reason === "held");
    return copies.filter((copy) => copy.digest !== current && (copy.reason !== "held" || copy === latestHeld));
  });
  return renderCopies(
    rows.map((copy) => ({ ...copy, owner: copy.owner && labelOf(view, copy.owner) })),
    Date.now(),
  );
}

function restore(workspace: Workspace, caller: Caller | undefined, files: FileRef[], id: string | undefined): void {
  const { checkout, store } = workspace;
  const world = worldOf(checkout, { readOnly: true });
  const view = store.read();
  const isCurrent = ({ file, digest }: Copy): boolean => world.tree.state(file).digest === digest;
  const chosen = files.map((file) => {
    // By its id, a copy can go to any path. That is how one gets out of a worktree that has been removed.
    if (id !== undefined) return { ...named(copiesOf(checkout).all(), id), file };
    const copies = copiesOf(checkout).of(file);
    const copy = likeliest(copies, world.tree.state(file).digest, view, caller) ?? copies.find(isCurrent);
    if (!copy) throw new CliError(`There is no copy of ${quotedPath(file.path)}.`, "See agents restore.");
    return copy;
  });
  if (caller) requireUncontested(workspace, caller, chosen);

  for (const copy of chosen) {
    if (isCurrent(copy)) {
      print(`${quotedPath(copy.file.path)} is already as it was last left.`);
      continue;
    }
    const path = world.tree.pathOf(copy.file) ?? "";
    try {
      putBack(copy, path, copiesOf(checkout));
      copiesOf(checkout).relabel(copy.file, copy.digest, "held");
    } catch (error) {
      if (!caller || !isReadOnly(error)) throw error;
      putBack(copy, path, sandboxCopies(checkout));
    }
    print(`Restored ${quotedPath(copy.file.path)}. What it replaced is listed by agents restore.`);
  }
  const copies = chosen.map(({ file, digest, owner }) => ({ file, digest, owner }));
  const submitted = submit(workspace, caller, { command: "restore", copies });
  if (submitted.requested) print(outcome(submitted, "", "the claim"));
}

function likeliest(copies: Copy[], current: string | undefined, view: View, caller?: Caller): Copy | undefined {
  return chooseCopy(copies, current, caller && (({ owner }) => inSameGroup(view, owner ?? "", caller.id)));
}

function named(copies: Copy[], id: string): Copy {
  const [copy, ...others] = copies.filter(({ digest }) => digest.startsWith(id));
  if (copy && others.every(({ digest }) => digest === copy.digest)) return copy;
  throw new CliError(`${quoted(id)} is not the id of one copy.`, "See agents restore.");
}

function requireUncontested(workspace: Workspace, caller: Caller, copies: Copy[]): void {
  const files = copies.map(({ file }) => file);
  const { conflicts } = dryRun(workspace, (tx) => judgeWrites(tx, caller.id, files));
  const format = commandFormatFor(workspace.checkout, process.cwd());
  if (conflicts.length > 0) throw new CliError(renderRejection({ why: "held", conflicts }, format));
}
