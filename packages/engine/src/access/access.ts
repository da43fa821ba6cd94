import type { Version } from "@abreast/changes";
import type { CheckoutAccess, FileRef, History, Save } from "@abreast/coord";
import type { Origin } from "@abreast/events-v3";
import { mayBeRunning, messageOf, originOf } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { branchOf, type Remember, stampOf, stashCommits, statOf } from "@abreast/git";
import * as v from "valibot";
import { AuthorRecords } from "../authors/records.ts";
import { Removals } from "../authors/removals.ts";
import { Cache } from "../cache.ts";
import { historyOf } from "../history.ts";
import { contentOfCopy, copiesOf } from "../rescue/copies.ts";
import { openUpdates } from "../update/journal.ts";
import { Repositories } from "./repositories.ts";
import { modeOf, versionOf, WorkingFiles } from "./working-files.ts";

type Question<Name extends keyof CheckoutAccess> = CheckoutAccess[Name];

/**
 * The checkout as one hook or command sees it. A decision is made a second time, under the lock, when another got in
 * first, so whatever is slow to find out is remembered for as long as it holds.
 */
export class Access implements CheckoutAccess {
  /** What went wrong on the side. None of it stops a decision, and all of it must reach a person. */
  readonly problems = new Set<string>();
  /** The journals of the updates that this process is making or recording, which therefore keep no file from it. */
  readonly ownUpdates = new Set<string>();
  readonly files: WorkingFiles;
  readonly git: Repositories;
  readonly history: History;
  private knownOrigin: Origin | undefined;

  /** When `readOnly`, it leaves nothing in the cache. */
  constructor(
    readonly checkout: Checkout,
    private readonly options: { readOnly?: boolean } = {},
  ) {
    const onFailure = (problem: string): void => void this.problems.add(problem);
    this.files = new WorkingFiles(checkout, onFailure);
    this.git = new Repositories(checkout, this.files, this.remember, onFailure);
    this.history = historyOf(checkout);
  }

  stamp: Question<"stamp"> = (file) => stampOf(this.files.stat(file));
  changedAt: Question<"changedAt"> = (file) => this.files.stat(file)?.ctimeMs;
  isFolder: Question<"isFolder"> = (place) => statOf(this.files.pathOf(place) ?? "")?.isDirectory() ?? false;
  read: Question<"read"> = (file) => this.files.read(file);
  versionOf: Question<"versionOf"> = (content, like) => versionOf(content, like?.mode ?? "100644");
  hasWorktree: Question<"hasWorktree"> = (name) => this.files.worktree(name) !== undefined;
  statuses: Question<"statuses"> = (files, options) => this.git.statuses(files, options);
  uncommitted: Question<"uncommitted"> = (worktree) => this.git.uncommitted(worktree);
  repositoryOf: Question<"repositoryOf"> = (file) => this.git.repositoryOf(file);
  headOf: Question<"headOf"> = (repository) => this.git.headOf(repository);
  changedBetween: Question<"changedBetween"> = (repository, from, to) => this.git.changedBetween(repository, from, to);
  headVersions: Question<"headVersions"> = (files) => this.git.headVersions(files);
  committedVersions: Question<"committedVersions"> = (file, base) => this.git.committedVersions(file, base);
  stashes: Question<"stashes"> = () => stashCommits(this.checkout, this.remember);
  record: Question<"record"> = (id) => new AuthorRecords(this.checkout).read(id);
  removals: Question<"removals"> = (file) => new Removals(this.checkout).of(file);
  filesWithRemovals: Question<"filesWithRemovals"> = () => new Removals(this.checkout).files();
  updates: Question<"updates"> = () => openUpdates(this.checkout, this.ownUpdates);
  mayBeRunning = mayBeRunning;

  origin(): Origin {
    this.knownOrigin ??= originOf(this.checkout.stateDir);
    return this.knownOrigin;
  }

  rescueCopy(file: FileRef, digest: string): Version | undefined {
    const copy = copiesOf(this.checkout).find(file, digest);
    const content = copy && contentOfCopy(copy);
    return content && versionOf(content, modeOf(copy.mode)).version;
  }

  branch({ mayAskGit }: { mayAskGit: boolean }): string | undefined {
    const branch = branchOf(this.checkout, this.remember, mayAskGit);
    return branch === "" ? "a detached commit" : branch;
  }

  /** A decision stands without what could not be saved: its files then have one author as a whole, or no copy. */
  save(saves: readonly Save[]): void {
    for (const save of saves) this.tryTo(() => this.write(save));
  }

  private write(save: Save): void {
    const copies = copiesOf(this.checkout);
    if (save.kind === "record") new AuthorRecords(this.checkout).write(save.id, save.json);
    else if (save.kind === "removal") new Removals(this.checkout).keep(save.removal);
    else if (save.kind === "label") copies.relabel(save.file, save.digest, save.reason, save.owner);
    else {
      const { file, reason, owner, reading } = save;
      const { content, state, permissions: mode } = reading;
      if (content && state.digest) copies.save({ file, reason, owner, mode }, content, state.digest);
    }
  }

  private tryTo(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.problems.add(`a record, a rescue copy or a cache could not be written: ${messageOf(error)}`);
    }
  }

  private readonly remember: Remember = (key, version, ask) => {
    const cache = new Cache(this.checkout);
    const known = cache.read(key, v.object({ version: v.string(), answer: v.string() }));
    if (known?.version === version) return known.answer;
    const answer = ask();
    if (answer !== undefined && !this.options.readOnly) this.tryTo(() => cache.write(key, { version, answer }));
    return answer;
  };
}
