import type { Analysis, Effect, Host, StashUse } from "./analysis.ts";
import { SimulatedDisk } from "./disk.ts";
import type { Pending } from "./git/pending.ts";
import { Hazards } from "./hazards/hazards.ts";
import { Halt, MAX_GIT_CHILDREN, MAX_WORK } from "./limits.ts";
import { isKnown, type Lazy, lazy, UNKNOWN } from "./unknown.ts";

/** Well under what the kernel lets a child be given. */
const MAX_GIT_ARGUMENT_CHARS = 100_000;

/** What one pass over a command line has found, and everything outside the shell that it can look at. */
export class Simulation {
  writes: Analysis["writes"] = "none";
  invokesCli = false;
  movesHead = false;
  checks = false;
  readonly gitVerbs = new Set<string>();
  readonly effects: Effect[] = [];
  readonly stashUses: StashUse[] = [];
  readonly hazards = new Hazards();
  readonly disk = new SimulatedDisk((work) => this.spend(work));
  /** Paths that a glob or a listing turned up. The command reaches them without naming them. */
  readonly listed = new Set<string>();
  /** What each process substitution would deliver, by its path. */
  readonly streams = new Map<string, Lazy>();
  /** What earlier parts of the line did to each repository, by its root. */
  readonly repositories = new Map<string, Pending>();
  private readonly answers = new Map<string, string | undefined>();
  /** Output that was sent to a file, and that nothing has needed yet. */
  private readonly deferred: Lazy[] = [];
  private readonly writers = new Set<"formatter" | "other">();
  private writer: "formatter" | "other" = "other";
  private work = 0;
  private filesMayHaveMoved = false;

  /** A `textOnly` pass looks at neither the disk nor git, and halts at the first part that may write. */
  constructor(
    readonly host: Host,
    readonly textOnly: boolean,
  ) {}

  /** The disk that we see is the one that the command will find. Otherwise a missing file proves nothing. */
  get diskIsKnown(): boolean {
    return !this.textOnly && !this.filesMayHaveMoved;
  }

  /** Loops stop being unrolled, so that work is left for the commands after them. */
  get budgetIsLow(): boolean {
    return this.work > MAX_WORK / 2;
  }

  get formatsOnly(): boolean {
    return this.writers.has("formatter") && !this.writers.has("other");
  }

  /** What `work` writes is a known formatter's doing. */
  asFormatter(work: () => void): void {
    this.writer = "formatter";
    work();
    this.writer = "other";
  }

  /** Puts off computing a text until it is needed, or until a file that it may be made from changes. */
  defer(text: Lazy): void {
    this.deferred.push(text);
  }

  computeDeferred(): void {
    for (const text of this.deferred.splice(0)) text();
  }

  mayWrite(): void {
    if (this.textOnly) throw new Halt("writes");
    this.writers.add(this.writer);
    if (this.writes === "none") this.writes = "visible";
  }

  /** Any file's contents may change, but the files are taken to stay where they are. */
  mayRewriteAny(): void {
    this.mayWrite();
    this.writes = "unknown";
  }

  mayWriteAnywhere(): void {
    this.mayRewriteAny();
    this.filesMayHaveMoved = true;
  }

  record(effect: Effect): void {
    this.mayWrite();
    this.effects.push(effect);
    this.spend(1);
  }

  spend(work: number): void {
    this.work += work;
    if (this.work > MAX_WORK) throw new Halt("work");
  }

  /** Output that has to be read from the disk or from git. */
  observe(look: () => string | undefined): Lazy {
    return lazy(() => (this.textOnly ? UNKNOWN : (look() ?? UNKNOWN)));
  }

  git(cwd: string, args: readonly string[]): string | undefined {
    const question = [cwd, ...args].join("\0");
    if (this.answers.has(question)) return this.answers.get(question);
    if (!isKnown(question) || question.length > MAX_GIT_ARGUMENT_CHARS) return undefined;
    if (this.answers.size >= MAX_GIT_CHILDREN || args.some((arg) => arg.includes("\0"))) return undefined;
    const answer = this.host.git(cwd, args);
    this.answers.set(question, answer);
    return answer;
  }
}
