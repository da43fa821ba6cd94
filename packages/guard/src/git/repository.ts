import { dirname, join, relative, resolve } from "node:path";
import type { Effect } from "../analysis.ts";
import { lines, type ProgramCall } from "../call.ts";
import { isWithin } from "../files.ts";
import { realDisk } from "../narrow.ts";
import { Pattern } from "../pattern.ts";
import type { Simulation } from "../simulation.ts";
import { isKnown } from "../unknown.ts";
import type { Pending } from "./pending.ts";
import { clean, type FileState, isTracked, readStatus, STATUS } from "./status.ts";

/** What the options before the subcommand, and the environment, say about where and how git runs. */
export interface Setting {
  cwd: string;
  gitDirectory?: string;
  workTree?: string;
  /** Options such as `--literal-pathspecs`. */
  pathspecModes: string[];
  /** The `-c` settings. They are consulted here and never passed on, since some make git run a program. */
  config: Map<string, string>;
}

/** A working tree, as git reports it and as the line so far would have left it. */
export class Repository {
  readonly pending: Pending;

  private constructor(
    private readonly simulation: Simulation,
    private readonly setting: Setting,
    readonly root: string,
  ) {
    this.pending = simulation.repositories.get(root) ?? {
      changes: new Map(),
      config: new Map(),
      stashesPushed: 0,
      stashesDropped: new Set(),
    };
    simulation.repositories.set(root, this.pending);
  }

  /** Undefined outside a repository, and in one that the line has yet to make. */
  static open({ simulation }: ProgramCall, setting: Setting): Repository | undefined {
    const { disk } = simulation;
    const cwd = disk.resolve(setting.cwd, ".", true);
    if (cwd === undefined || disk.kind(cwd) !== "directory") return undefined;
    const { gitDirectory, workTree = gitDirectory && "." } = setting;
    let root = workTree ? disk.resolve(cwd, workTree, true) : cwd;
    while (root !== undefined && !workTree && disk.kind(join(root, ".git")) === "missing") {
      root = root === "/" ? undefined : dirname(root);
    }
    if (root === undefined || (!workTree && realDisk().kind(join(root, ".git")) === "missing")) return undefined;
    return new Repository(
      simulation,
      { ...setting, cwd, gitDirectory: gitDirectory && resolve(cwd, gitDirectory), workTree },
      root,
    );
  }

  get cwd(): string {
    return this.setting.cwd;
  }

  ask(args: readonly string[], cwd = this.cwd): string | undefined {
    const { gitDirectory, workTree, pathspecModes } = this.setting;
    const location = [
      ...(gitDirectory ? [`--git-dir=${gitDirectory}`] : []),
      ...(workTree ? [`--work-tree=${this.root}`] : []),
    ];
    return this.simulation.git(cwd, [...location, ...pathspecModes, ...args]);
  }

  /** The records of a listing limited to pathspecs. When git will not say, the command's writes are unknown. */
  list(args: readonly string[], pathspecs: readonly string[]): string[] {
    const known = pathspecs.filter(isKnown);
    const usable =
      known.length === pathspecs.length || known.some((pathspec) => !/^:\/?[!^]|^:\([^)]*exclude/.test(pathspec));
    const answer = usable ? this.ask([...args, "--", ...known], known.length > 0 ? this.cwd : this.root) : undefined;
    if (answer === undefined || known.length < pathspecs.length) this.simulation.mayWriteAnywhere();
    return lines(answer ?? "", "\0");
  }

  /** The files in the index that the pathspecs match. */
  tracked(pathspecs: readonly string[]): string[] {
    const paths = new Set(this.list(["ls-files", "-z", "--full-name"], pathspecs).map((name) => join(this.root, name)));
    for (const [path, { change }] of this.pending.changes) {
      if (change.untracked || (change.deleted && !change.unstaged)) paths.delete(path);
      else if (this.plainlyMatches(path, pathspecs)) paths.add(path);
    }
    return [...paths];
  }

  /** The files that are not clean, among those that the pathspecs match, or among all. */
  changes(pathspecs: readonly string[] = []): FileState[] {
    const changes = readStatus(this.list(STATUS, pathspecs), this.root);
    const reported = new Set(changes.keys());
    const reaches = (path: string): boolean => reported.has(path) || this.plainlyMatches(path, pathspecs);
    for (const [path, { change }] of this.pending.changes) if (reaches(path)) changes.set(path, change);
    this.simulation.spend(this.simulation.effects.length);
    for (const [at, { kind, path, tree }] of this.simulation.effects.entries()) {
      if ((kind !== "write" && kind !== "delete") || tree || at < (this.pending.changes.get(path)?.effects ?? 0))
        continue;
      if (isWithin(path, this.root) && reaches(path)) changes.set(path, this.afterEdit(path, kind, changes.get(path)));
    }
    return [...changes.values()].filter((change) => isTracked(change) || change.untracked);
  }

  /** Notes how a file stands once this git command is done with it. */
  update(change: FileState): void {
    this.pending.changes.set(change.path, { change, effects: this.simulation.effects.length });
  }

  record(kind: Effect["kind"], path: string, named: boolean): void {
    this.simulation.record({ kind, path, tree: false, sweep: !named });
  }

  /** The pathspec that means this file and no other. */
  pathspecOf(path: string): string {
    const name = relative(this.cwd, path);
    return /^:|[*?[\\]/.test(name) && !this.setting.pathspecModes.includes("--literal-pathspecs")
      ? `:(literal)${name}`
      : name;
  }

  config(key: string): string | undefined {
    const name = key.toLowerCase();
    const own = this.setting.config.get(name) ?? this.pending.config.get(name);
    if (own !== undefined) return own;
    const records = lines(this.ask(["config", "--list", "-z"], this.root) ?? "", "\0");
    const record = records.findLast((record) => record.split("\n", 1)[0]?.toLowerCase() === name);
    return record && (record.includes("\n") ? record.slice(name.length + 1) : "true");
  }

  /** Whether git has a state file such as `MERGE_HEAD`, which marks an operation under way. */
  isIn(...states: string[]): boolean {
    const { disk } = this.simulation;
    const dotGit = this.setting.gitDirectory ?? join(this.root, ".git");
    const [, linked] = disk.kind(dotGit) === "file" ? (/^gitdir: (.*)/.exec(disk.read(dotGit)) ?? []) : [];
    const directory = disk.resolve(this.root, linked ?? dotGit, true) ?? dotGit;
    return states.some((state) => disk.kind(join(directory, state)) !== "missing");
  }

  private afterEdit(path: string, kind: "write" | "delete", before: FileState | undefined): FileState {
    const untracked = before?.untracked ?? realDisk().kind(path) === "missing";
    if (!untracked) return { ...clean(path), ...before, unstaged: true, deleted: kind === "delete" };
    const ignored = !before && this.ask(["check-ignore", "--", path], this.root) !== undefined;
    return { ...clean(path), ...before, untracked: kind === "write" && !ignored };
  }

  /** Git cannot match a file that the line has yet to change. Such a file counts only where no magic is involved. */
  private plainlyMatches(path: string, pathspecs: readonly string[]): boolean {
    const plain = pathspecs.map((pathspec) =>
      pathspec.replace(/^:\(literal\)/, "").replace(/^:\/(?![!^])/, `${this.root}/`),
    );
    if (plain.some((pathspec) => pathspec.startsWith(":"))) return false;
    const patterns = plain.map((pathspec) => resolve(this.cwd, pathspec));
    return plain.length === 0 || patterns.some((pattern) => isWithin(path, pattern) || new Pattern(pattern).test(path));
  }
}
