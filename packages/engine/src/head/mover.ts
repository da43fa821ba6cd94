import * as fs from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, replaceFile, systemDisk } from "@abreast/events-v3";
import type { Worktree } from "@abreast/git";
import { type EntryChange, Repository, sameEntry, stampOf, statOf } from "@abreast/git";
import { CliError } from "../errors.ts";
import { type FileWrite, performWrite } from "./working-file.ts";

// Git cannot change a ref and the index in one step, and a kill between the two would leave `index.lock` behind, or
// an index whose next commit undoes this one. So `moveHead` runs this file as a process of its own, which a kill of
// the command does not reach. If it dies all the same, as in a power cut, its journal lets `recoverMove` finish.

const LOCK_TEXT = "Abreast is moving HEAD. If it was stopped, the next agents commit or pull removes this file.\n";
const RECOVERY_WAIT_MS = 60_000;

export interface HeadMove {
  worktree: Worktree;
  from: string | undefined;
  to: string;
  /** For the reflog. */
  reason: string;
  /** The index entries to set, each with what it has to be now. */
  entries: IndexUpdate[];
  files: FileWrite[];
  /** For a pull: git checks out how `to` differs from this tree, and ORIG_HEAD is set. */
  checkOutFrom?: string;
}

/** `staged` is how the entry differs from the old HEAD, if it does. */
export type IndexUpdate = EntryChange & { staged?: EntryChange | undefined };

/** Not `moved`, and no `error`: the move was planned on something that has changed since. */
export interface MoveResult {
  moved: boolean;
  error?: string;
}

function pathsOf({ gitDir }: Worktree) {
  return {
    index: join(gitDir, "index"),
    indexLock: join(gitDir, "index.lock"),
    draft: join(gitDir, "abreast-move.index"),
    journal: join(gitDir, "abreast-move.json"),
    lock: join(gitDir, "abreast-move.lock"),
  };
}

/** Waits for a move that is under way, and finishes or drops one that died. With none, it costs one `stat`. */
export function recoverMove(worktree: Worktree, deadline = Date.now() + RECOVERY_WAIT_MS): void {
  if (fs.existsSync(pathsOf(worktree).journal)) exclusively(worktree, deadline, () => recover(worktree));
}

function exclusively<R>(worktree: Worktree, deadline: number, work: () => R): R {
  const lock = systemDisk.lock(pathsOf(worktree).lock, deadline);
  if (!lock) throw new CliError("An earlier commit or pull is still moving HEAD.", "Try again when it has finished.");
  try {
    return work();
  } finally {
    lock.release();
  }
}

function recover(worktree: Worktree): void {
  const { root } = worktree;
  const { journal, draft } = pathsOf(worktree);
  if (!fs.existsSync(journal)) return;
  const move: HeadMove = JSON.parse(fs.readFileSync(journal, "utf8"));
  if (new Repository(root).refs.resolve("HEAD") === move.to) {
    // The draft is complete before the ref moves, and is good for as long as our lock has kept others out.
    if (!holdsIndex(worktree)) catchUp(root, move);
    else if (fs.existsSync(draft)) fs.renameSync(draft, pathsOf(worktree).index);
  }
  cleanUp(worktree);
}

/** Someone removed our lock, and may have staged things since. Those stay. */
function catchUp(root: string, move: HeadMove): void {
  const { staged } = new Repository(root).index.changesFrom(move.from);
  const checkedOut = move.checkOutFrom ? new Repository(root).objects.changesBetween(move.checkOutFrom, move.to) : [];
  new Repository(root).index.set([...move.entries, ...checkedOut].filter((entry) => isAsPlanned(entry, staged)));
}

function isAsPlanned(entry: IndexUpdate, staged: Map<string, EntryChange>): boolean {
  const now = staged.get(entry.path);
  return Boolean(now) === Boolean(entry.staged) && sameEntry(now?.after, entry.staged?.after);
}

function holdsIndex(worktree: Worktree): boolean {
  return LOCK_TEXT === Buffer.from(systemDisk.read(pathsOf(worktree).indexLock) ?? []).toString();
}

function cleanUp(worktree: Worktree): void {
  const { indexLock, draft, journal } = pathsOf(worktree);
  if (holdsIndex(worktree)) fs.rmSync(indexLock);
  for (const path of [draft, `${draft}.lock`, journal]) fs.rmSync(path, { force: true });
}

function perform(move: HeadMove): boolean {
  const { worktree } = move;
  const { index, indexLock, draft, journal } = pathsOf(worktree);
  recover(worktree);
  replaceFile(journal, JSON.stringify({ ...move, files: [] }), { flush: true });
  try {
    if (!tryCreate(indexLock) || !indexIsAsPlanned(move)) return false;
    // Git distrusts the entries that are as new as the index, so the copy has to be as old as the original.
    if (fs.existsSync(index)) fs.cpSync(index, draft, { preserveTimestamps: true });
    new Repository(worktree.root).withIndex(draft).index.set(move.entries);
    if ((move.checkOutFrom || move.files.length > 0) && !writeFiles(move, draft)) return false;
    refresh(move, draft);
    systemDisk.flush(draft);
    if (!updateRefs(move, "commit")) return false;
    fs.renameSync(draft, index);
    return true;
  } finally {
    if (fs.existsSync(draft)) recover(worktree);
    else cleanUp(worktree);
  }
}

function tryCreate(indexLock: string): boolean {
  try {
    fs.writeFileSync(indexLock, LOCK_TEXT, { flag: "wx", flush: true });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

function indexIsAsPlanned({ worktree: { root }, from, entries }: HeadMove): boolean {
  const { staged } = new Repository(root).index.changesFrom(from);
  return entries.every((entry) => isAsPlanned(entry, staged));
}

/** False if HEAD has moved meanwhile. */
function updateRefs({ worktree: { root }, from, to, reason, checkOutFrom }: HeadMove, end: "abort" | "commit") {
  const head = from ? `update HEAD ${to} ${from}` : `create HEAD ${to}`;
  const wayBack = checkOutFrom && from ? [`update ORIG_HEAD ${from}`] : [];
  const input = ["start", head, ...wayBack, "prepare", end, ""].join("\n");
  const patience = ["-c", "core.filesRefLockTimeout=2000", "-c", "reftable.lockTimeout=2000"];
  const { ok, stderr } = new Repository(root).run([...patience, "update-ref", "-m", reason, "--stdin"], { input });
  if (ok) return true;
  const now = new Repository(root).refs.resolve("HEAD");
  if (now === from) throw new Error(`Git could not move HEAD: ${stderr}`);
  return end === "commit" && now === to;
}

/** Whatever can stop the move is tried before the first file changes: a locked ref, a file in the way, a new edit. */
function writeFiles(move: HeadMove, index: string): boolean {
  const { worktree, checkOutFrom, to, files } = move;
  const { root } = worktree;
  const checkOut = (...options: string[]) =>
    new Repository(root)
      .withIndex(index)
      .run(["read-tree", "-m", "-u", "--no-recurse-submodules", ...options, `${checkOutFrom}`, to]);
  if (!updateRefs(move, "abort")) return false;
  if (checkOutFrom) {
    new Repository(root).withIndex(index).run(["update-index", "-q", "--refresh"]);
    const { ok, stderr } = checkOut("--dry-run");
    if (!ok) throw new Error(`Git cannot check the new commits out. Nothing was changed.\n${stderr}`);
  }
  if (files.some(({ path, stamp }) => stampOf(statOf(join(root, path))) !== stamp)) return false;
  for (const file of files) performWrite(root, file);
  const { ok = true, stderr = "" } = checkOutFrom ? checkOut() : {};
  if (ok) return true;
  throw new Error(`Git stopped while it wrote the files, so HEAD has not moved. Mend this, and pull again.\n${stderr}`);
}

/** An entry that was set by its id has no file times, and some git commands would take the file for changed. */
function refresh({ worktree: { root }, entries }: HeadMove, index: string): void {
  const input = entries.flatMap(({ path, after }) => (after ? `${path}\0` : [])).join("");
  const args = ["--literal-pathspecs", "add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (input) new Repository(root).withIndex(index).run(args, { input });
}

function answer(move: HeadMove): MoveResult {
  try {
    return { moved: exclusively(move.worktree, Date.now() + RECOVERY_WAIT_MS, () => perform(move)) };
  } catch (error) {
    return { moved: false, error: messageOf(error) };
  }
}

/** The whole of the mover's process: a move on standard input, and its result on standard output. */
export function serveMove(): void {
  console.log(JSON.stringify(answer(JSON.parse(fs.readFileSync(0, "utf8")))));
}

if (import.meta.main) serveMove();
