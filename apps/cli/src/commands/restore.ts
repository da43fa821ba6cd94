import {
  type FileRef,
  fileKey,
  isFamily,
  labelOf,
  planRestore,
  requireMayReplace,
  snapshot,
  type Transaction,
} from "@abreast/coord";
import {
  Access,
  CliError,
  type Copy,
  cannotWrite,
  chooseCopy,
  commit,
  copiesOf,
  type Operation,
  operate,
  putBack,
  Removals,
  rewriting,
  usageError,
  type Workspace,
} from "@abreast/engine";
import { PERSON } from "@abreast/events-v3";
import { statOf } from "@abreast/git";
import { quoted, quotedFiles, quotedPath, renderCopies } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { placeOf } from "../command-line/operands.ts";
import { print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "restore", description: "Undo a loss or a discard, and keep what others have written since" },
  args: {
    paths: {
      type: "positional",
      required: false,
      description: "Files or folders. With none, list what can be restored",
    },
    all: { type: "boolean", description: "Undo every loss and discard" },
    copy: { type: "string", valueHint: "id", description: "Write this copy from the list, whole" },
    ...sessionFlag,
  },
  run({ args }) {
    const workspace = openWorkspace();
    const places = [...new Set(args._.map((path) => placeOf(workspace, path)))];
    if (args.copy !== undefined && (places.length !== 1 || args.all))
      throw usageError("--copy goes with exactly one file.");
    if (places.length === 0 && !args.all) return print(listing(workspace));

    const caller = callerOf(workspace, args.session);
    const actor = caller?.id ?? PERSON;
    const { files, unchanged } = operate(workspace, caller, (tx, access) =>
      restoring(tx, access, actor, {
        places: places.length > 0 ? places : [""],
        all: args.all === true,
        id: args.copy,
      }),
    );
    for (const { path } of unchanged) print(`${quotedPath(path)} is already as it was last left.`);
    if (files.length > 0) print(`Restored ${quotedFiles(files)}. What that replaced is listed by agents restore.`);
    else if (unchanged.length === 0) print("Nothing to restore.");
  },
});

interface Wanted {
  places: string[];
  all: boolean;
  id?: string;
}

function restoring(
  tx: Transaction,
  access: Access,
  actor: string,
  { places, all, id }: Wanted,
): Operation & { unchanged: FileRef[] } {
  const { name: worktree, root } = access.checkout.worktree;
  const named = places.map((path) => ({ worktree, path }));
  if (id !== undefined && statOf(`${root}/${places[0]}`)?.isDirectory())
    throw usageError("--copy goes with a file, not a folder.");
  if (id !== undefined) snapshot(tx, { files: named });
  const { rewrites, untouched } =
    id === undefined ? planRestore(tx, actor, { worktree, places, all }) : { rewrites: [], untouched: named };

  // A file that has no record of a loss may still have a copy: an ignored one, or one from the first release.
  const copies = untouched.map((file) =>
    id === undefined ? likeliest(tx, access, actor, file) : { ...copyCalled(access, id), file },
  );
  const differing = copies.filter(({ file, digest }) => access.read(file).state.digest !== digest);
  for (const { file, digest } of differing) requireMayReplace(tx, actor, file, digest);
  const byLines = rewriting(access, rewrites);
  const files = [...byLines.files, ...differing.map(({ file }) => file)];
  const isRestored = ({ path }: FileRef): boolean =>
    files.some((file) => `${file.path}/`.startsWith(path && `${path}/`));
  return {
    files,
    unchanged: named.filter((file) => !isRestored(file) && access.read(file).version),
    perform(saved) {
      const requests = byLines.perform(saved);
      for (const copy of differing) putBack(copy, access.files.pathOf(copy.file) ?? "", saved);
      const whole = differing.map(({ file, digest, owner }) => ({ file, digest, owner }));
      return whole.length > 0 ? [...requests, { command: "restore", copies: whole }] : requests;
    },
  };
}

function likeliest({ view }: Transaction, access: Access, actor: string, file: FileRef): Copy {
  const copies = copiesOf(access.checkout).of(file);
  const current = access.read(file).state.digest;
  const isOwn = actor === PERSON ? undefined : ({ owner }: Copy) => isFamily(view, owner ?? "", actor);
  // A file that has authors has had each of its losses recorded, so an older copy would only undo later work.
  const hasAuthors = view.claims.get(file)?.shares.length && !copies.some(({ reason }) => reason === "lost");
  const copy =
    (hasAuthors ? undefined : chooseCopy(copies, current, isOwn)) ?? copies.find(({ digest }) => digest === current);
  if (!copy) throw new CliError(`There is no copy of ${quotedPath(file.path)}.`, "See agents restore.");
  return copy;
}

/** By its id, a copy can go to any path. */
function copyCalled({ checkout }: Access, id: string): Copy {
  const [copy, ...others] = copiesOf(checkout)
    .all()
    .filter(({ digest }) => digest.startsWith(id));
  if (copy && others.every(({ digest }) => digest === copy.digest)) return copy;
  throw new CliError(`${quoted(id)} is not the id of one copy.`, "See agents restore.");
}

function listing(workspace: Workspace): string {
  const { checkout, store } = workspace;
  try {
    // A loss that no hook has seen yet belongs in the list too.
    commit(workspace, (tx) => snapshot(tx, { glance: "all" }));
  } catch (error) {
    if (!cannotWrite(error)) throw error;
  }
  const view = store.read();
  const access = new Access(checkout, { readOnly: true });
  const copies = [...Map.groupBy(copiesOf(checkout).all(), ({ file }) => fileKey(file)).values()].flatMap(
    (versions) => {
      const current = versions[0] && access.read(versions[0].file).state.digest;
      const latestHeld = versions.find(({ reason }) => reason === "held");
      return versions.filter((copy) => copy.digest !== current && (copy.reason !== "held" || copy === latestHeld));
    },
  );
  const losses = new Removals(checkout).open().map(({ file, digest, at, reason, authors }) => {
    const copy = copies.find((one) => one.digest === digest && fileKey(one.file) === fileKey(file));
    return {
      ...copy,
      copy,
      file,
      time: at,
      reason: reason === "lost" ? ("lost" as const) : ("discarded" as const),
      authors,
    };
  });
  const others = copies.filter((copy) => !losses.some((loss) => loss.copy === copy));
  const rows = [
    ...losses.sort((a, b) => b.time - a.time),
    ...others.map((copy) => ({ ...copy, authors: copy.owner ? [copy.owner] : [] })),
  ];
  return renderCopies(
    rows.map((row) => ({ ...row, owner: row.authors.map((author) => labelOf(view, author)).join(" and ") })),
    Date.now(),
  );
}
