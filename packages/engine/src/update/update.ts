import { join } from "node:path";
import {
  type FileRef,
  joinAs,
  Rejected,
  type Request,
  type Rewrite,
  snapshot,
  type Transaction,
  withReplaced,
  writesInProgress,
} from "@abreast/coord";
import { messageOf, PERSON } from "@abreast/events-v3";
import { Access } from "../access/access.ts";
import { Declined } from "../problems.ts";
import { begin } from "../transactions/begin.ts";
import { drainIfFree, preview, publishWith } from "../transactions/submit.ts";
import type { Caller, Workspace } from "../workspace.ts";
import { TreeCheckout } from "./checkout.ts";
import { concludeUpdates, record, settle, type UpdateRecord } from "./conclude.ts";
import { bytesOf, type RawPath, rawPath } from "./exchange.ts";
import { type FileContent, type FileWrite, writesFor } from "./files.ts";
import { Journal, type JournalEntry, lockUpdates, type UpdateLock } from "./journal.ts";
import { type IndexEntry, NextIndex } from "./next-index.ts";
import { isWritable, MOST_ATTEMPTS, QUEUE_WAIT_MS, requireWritableGit } from "./queue.ts";
import { movedMeanwhile, moveRefs, type RefMove } from "./refs.ts";
import { Staging } from "./staging.ts";

// An update is the only way in which Abreast changes a working file, the index or a ref. It goes in five steps:
//
//   1. plan      A dry run on the view as it is now. No lock that a hook needs is held, here or below.
//   2. prepare   The journal announces the paths, so that agents' writes wait. The new files and the next index are
//                written aside. This is the slow part, and the one that needs room on the disk.
//   3. write     The new files change places with the working files. Hooks leave those paths alone.
//   4. move      The refs move, and the next index is installed. From here on the update is done.
//   5. record    Its requests are applied to the view, and the journal is removed.
//
// If anything that the plan read has changed before step 4, the update is undone and planned again.

/** How long it waits for a peer's call that is writing one of its files. */
const WRITERS_WAIT_MS = 2000;
const WRITERS_POLL_MS = 50;
/** A file's times come from a clock that lags behind ours by up to a tick, or on some file systems by seconds. */
const TICK_MS = 20;
const COARSE_TICK_MS = 2000;

export interface Update {
  /** New weaves. One whose bytes are the file's already only changes authors. */
  files?: readonly Rewrite[] | undefined;
  contents?: readonly FileContent[] | undefined;
  /** Each entry keeps its flags. An unmerged one declines the update. */
  index?: readonly IndexEntry[] | undefined;
  /** The other files and index entries change as they do from one commit to the other. */
  checkout?: { from: string | undefined; to: string } | undefined;
  refs?: readonly RefMove[] | undefined;
  /** The full name of the branch that HEAD is to name. */
  branch?: string | undefined;
  /** For the reflog. */
  reason?: string | undefined;
  /** What is recorded with it, after its `files`. */
  requests?: readonly Request[] | undefined;
}

type Plan<P> = (tx: Transaction, access: Access) => P;

/** Makes the update that `plan` gives, all of it or none. `plan` must change nothing, and may run several times. */
export function update<P extends { update: Update }>(
  workspace: Workspace,
  caller: Caller | undefined,
  plan: Plan<P>,
): P {
  const { checkout } = workspace;
  const deadline = Date.now() + QUEUE_WAIT_MS;
  let lock: UpdateLock | undefined;
  try {
    // An update that dies while this one waits for it has to be concluded too.
    while (!lock || Journal.all(checkout).some((journal) => isCutShort(workspace, journal))) {
      lock?.release();
      lock = undefined;
      concludeUpdates(workspace, { mayWriteFiles: true });
      lock = Date.now() < deadline ? lockUpdates(checkout.worktree, deadline) : undefined;
      if (!lock) throw new Declined({ why: "queue_stuck" });
    }
    const retries: Retries = { count: 0, changeTimes: new Map() };
    for (; retries.count < MOST_ATTEMPTS; retries.count += 1) {
      const planned = new Attempt(workspace, caller, lock, retries).run(plan);
      if (planned) return planned;
    }
    throw new Declined({ why: "kept_changing" });
  } finally {
    lock?.release();
  }
}

/** Whether `concludeUpdates` has something to do here. A sandbox can only undo the updates of sandboxes. */
function isCutShort({ checkout }: Workspace, journal: Journal): boolean {
  if (journal.worktree !== checkout.worktree.name) return false;
  return isWritable(checkout.stateDir) || (journal.isSandboxed && journal.read()?.phase !== "done");
}

/** What one attempt leaves for the next. */
interface Retries {
  count: number;
  /** When each file had last changed, as seen before the next plan begins. */
  changeTimes: Map<RawPath, number | undefined>;
  waitsUntil?: number;
}

/** One plan, and its update unless the plan turns out to be stale. */
class Attempt {
  private readonly by: string;
  private readonly journal: Journal;
  private readonly staging: Staging;
  private readonly index: NextIndex;
  private readonly access: Access;
  private readonly startedAt = Date.now();
  private readonly indexAtStart: string;
  private readonly headAtStart: string;

  constructor(
    private readonly workspace: Workspace,
    private readonly caller: Caller | undefined,
    private readonly lock: UpdateLock,
    private readonly retries: Retries,
  ) {
    const { checkout } = workspace;
    this.by = caller?.id ?? PERSON;
    this.journal = Journal.create(checkout, caller !== undefined && !isWritable(checkout.stateDir));
    this.staging = new Staging(checkout.worktree.root, this.journal.folder);
    this.index = new NextIndex(checkout.worktree);
    this.access = new Access(checkout, { readOnly: this.journal.isSandboxed });
    this.access.ownUpdates.add(this.journal.folder);
    this.indexAtStart = this.index.version();
    this.headAtStart = this.head();
  }

  /** Undefined if it has to be planned again. */
  run<P extends { update: Update }>(plan: Plan<P>): P | undefined {
    const { workspace, caller, journal } = this;
    const decide = (tx: Transaction) => {
      if (caller) joinAs(tx, caller.client, caller.id);
      return { tx, planned: plan(tx, this.access) };
    };
    const { tx, planned } = preview(workspace, caller, decide, this.access);
    const wanted = this.withinReach(planned.update);
    if (Object.values(wanted).every((part) => !part || part === wanted.reason || Bun.deepEquals(part, [])))
      return planned;

    let [isDone, refusal]: [boolean, string | undefined] = [false, undefined];
    try {
      refusal = this.perform(tx, wanted);
    } finally {
      isDone = settle(workspace, workspace.checkout.worktree, journal, true);
    }
    if (!isDone) {
      if (refusal === undefined || movedMeanwhile(workspace.repository, wanted.refs ?? [])) return undefined;
      throw new Declined({ why: "refs_refused", output: refusal });
    }
    if (refusal) workspace.warn(refusal);
    try {
      record(workspace, journal);
      drainIfFree(workspace);
    } catch (error) {
      workspace.warn(`That is done, and the next hook or command will record it: ${messageOf(error)}`);
    }
    return planned;
  }

  /** A sandbox can write working files, but nothing of git's. */
  private withinReach(wanted: Update): Update {
    const { checkout, repository, warn } = this.workspace;
    const { refs = [], branch, index = [] } = wanted;
    if (refs.length > 0 || branch || wanted.checkout) {
      requireWritableGit(checkout);
      if (this.journal.isSandboxed) throw new Declined({ why: "git_read_only", folder: checkout.stateDir });
      // The first attempt finds this out from git, at no cost. If the next plan has the same, it is not the plan's to mend.
      const moved = this.retries.count > 0 && this.head() === this.headAtStart && movedMeanwhile(repository, refs);
      if (moved) throw new Declined({ why: "ref_moved", ref: moved.ref });
    }
    if (index.length === 0 || (!this.journal.isSandboxed && isWritable(checkout.worktree.gitDir))) return wanted;
    warn("The index is read-only here, so what was staged is still staged.");
    return { ...wanted, index: [] };
  }

  /** Steps 2 to 4. The journal says how far it got. Gives git's output if it came to moving refs. */
  private perform(tx: Transaction, wanted: Update): string | undefined {
    const { workspace, journal, staging, index } = this;
    const { worktree } = workspace.checkout;
    const { files = [], contents = [], index: entries = [], refs = [], branch } = wanted;
    const writes = writesFor(this.access, files, contents);
    const own = [...new Set([...files.map(({ file }) => file.path), ...contents.map(({ path }) => path)])];
    const except = [...own, ...entries.map(({ path }) => path)];
    const tree = wanted.checkout && new TreeCheckout(workspace.repository, wanted.checkout, except);
    const paths = [...own, ...(tree?.changes.map(({ path }) => `${bytesOf(path)}`) ?? [])];
    const hasIndex = entries.length > 0 || tree !== undefined || branch !== undefined;
    if (this.waitsForWriters(tx, paths)) return undefined;

    const entry = (): JournalEntry => {
      const { swaps } = staging;
      return { by: this.by, paths, mounts: staging.mounts(), swaps, refs: [...refs], branch };
    };
    journal.announce(entry());
    const rawOf = (isRemoval: boolean): RawPath[] =>
      writes.flatMap(({ path, content }) => (!content === isRemoval ? rawPath(path) : []));
    staging.add([...rawOf(true), ...(tree?.removed ?? [])], [...rawOf(false), ...(tree?.written ?? [])]);
    if (staging.mounts().length > 0) journal.announce(entry());
    if (hasIndex) index.awaitLock();
    if (this.sawChangeWhilePlanning() || (hasIndex && index.version() !== this.indexAtStart)) return undefined;

    try {
      if (hasIndex) index.start(entries);
      this.stage(writes, tree);
    } catch (error) {
      // Git will not check out over a save that came after the plan, which the next plan takes in.
      if (this.filesHaveChanged()) return undefined;
      throw error;
    }
    // A sandbox cannot store the files as they are now, so that goes with the request.
    const rewrites = files.map((rewrite) => (journal.isSandboxed ? withReplaced(tx, rewrite) : rewrite));
    const rewriting: Request[] = files.length > 0 ? [{ command: "rewrite", rewrites }] : [];
    const requests = [...rewriting, ...(wanted.requests ?? [])];
    const left: UpdateRecord = { by: this.by, client: this.caller?.client, requests };
    if (requests.length > 0) workspace.store.spool(journal.recordFolder).leave(left);
    if (!this.begin(entry(), own)) return undefined;

    return withoutInterruption(() => {
      if (!staging.swapIn()) return undefined;
      staging.flush();
      if (hasIndex) {
        index.refresh(tree ? "all" : entries.flatMap(({ path, after }) => (after ? path : [])));
        index.lock();
        if (!index.catchUp()) return undefined;
      }
      if (paths.length + entries.length > 0 && this.head() !== this.headAtStart) return undefined;
      if (refs.length === 0 && !branch) return void journal.advance("writing", hasIndex ? "moving" : "done");
      const moves = { refs, branch, reason: wanted.reason ?? "agents" };
      const output = moveRefs(worktree, moves, { journal, lock: this.lock, index: hasIndex ? index : undefined });
      if (journal.read()?.phase === "done") tree?.placeSubmodules(worktree.root);
      return output;
    });
  }

  private stage(writes: readonly FileWrite[], tree: TreeCheckout | undefined): void {
    const { staging } = this;
    const places = new Map(staging.swaps.map(({ path }, index) => [path, index]));
    const folder = join(this.journal.folder, "tree");
    staging.open();
    for (const { path, content, permissions } of writes)
      if (content) staging.write(places.get(rawPath(path)) ?? 0, content, permissions);
    tree?.writeTo(this.index.git, folder);
    for (const path of tree?.written ?? []) staging.take(places.get(path) ?? 0, `${rawPath(folder)}/${path}`);
  }

  /**
   * Stores the files as they are, which is how what the update replaces is kept, and has hooks leave them alone from now
   * on. The event makes every hook that is deciding at this moment decide again, and so see the journal.
   */
  private begin(entry: JournalEntry, own: readonly string[]): boolean {
    const { workspace, journal, access } = this;
    journal.beginWriting(entry);
    if (entry.paths.length === 0) return true;
    const decide = (tx: Transaction): boolean => {
      if (this.filesHaveChanged() || writesInProgress(tx, this.by, this.filesAt(entry.paths)).length > 0) return false;
      if (journal.isSandboxed) return true;
      if (this.caller) joinAs(tx, this.caller.client, this.caller.id);
      snapshot(tx, { files: this.filesAt(own) });
      tx.emit(this.by, { type: "update.started", worktree: journal.worktree || undefined, files: entry.paths.length });
      return true;
    };
    if (!journal.isSandboxed) return publishWith(workspace, access, decide);
    return workspace.store.dryRun((draft) => decide(begin(workspace, access, draft, Date.now())));
  }

  /** Pauses while a peer's call is writing one of the files, and throws if that goes on. */
  private waitsForWriters(tx: Transaction, paths: readonly string[]): boolean {
    const busy = (now: Transaction) => writesInProgress(now, this.by, this.filesAt(paths));
    let conflicts = busy(tx);
    if (conflicts.length === 0) return false;
    const deadline = Date.now() + WRITERS_WAIT_MS;
    while (conflicts.length > 0) {
      if (Date.now() > deadline) throw new Rejected({ why: "held", conflicts });
      Bun.sleepSync(WRITERS_POLL_MS);
      conflicts = preview(this.workspace, this.caller, busy);
    }
    return true;
  }

  /** The plan may have read a file before a change that is as recent as this. */
  private sawChangeWhilePlanning(): boolean {
    const [earlier, now] = [this.retries.changeTimes, this.staging.changeTimes()];
    this.retries.changeTimes = now;
    return [...now].some(([path, time]) => {
      const isRecent = time !== undefined && time > this.startedAt - (time % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
      return isRecent && time !== earlier.get(path);
    });
  }

  private filesHaveChanged(): boolean {
    return !Bun.deepEquals(this.staging.changeTimes(), this.retries.changeTimes);
  }

  private head(): string {
    const { name } = this.workspace.checkout.worktree;
    const access = new Access(this.workspace.checkout, { readOnly: true });
    return `${access.branch({ mayAskGit: true })} ${access.headOf({ worktree: name })}`;
  }

  private filesAt(paths: readonly string[]): FileRef[] {
    return paths.map((path) => ({ worktree: this.workspace.checkout.worktree.name, path }));
  }
}

/** Ctrl-C, or a client's time limit, would leave some files written until the next command. What is left takes moments. */
function withoutInterruption<R>(work: () => R): R {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const ignore = (): void => {};
  for (const signal of signals) process.on(signal, ignore);
  try {
    return work();
  } finally {
    for (const signal of signals) process.off(signal, ignore);
  }
}
