import { lines, type Outcome, UNSEEN } from "../call.ts";
import { remove, targets } from "../files.ts";
import { Options } from "../options.ts";
import { unquote } from "../unified-diff.ts";
import { isKnown } from "../unknown.ts";
import { discard, type GitCall, namer, pathspecsOf } from "./invocation.ts";

export function clean(git: GitCall): Outcome {
  const { repository } = git;
  const options = new Options(git.args, "f|force d x X e|exclude= i|interactive");
  const forced =
    options.has("force", "interactive") || /^(false|no|off|0)$/i.test(repository.config("clean.requireForce") ?? "");
  if (!forced) return UNSEEN;
  const pathspecs = options.operands.length > 0 ? pathspecsOf(git, options) : ["."];
  if (!options.has("X")) discardUntracked(git, options, pathspecs);
  // A second `-f` takes in nested repositories and worktrees.
  const twice = options.count("force") > 1 ? ["-ff"] : [];
  if (options.has("x", "X") || twice.length > 0) {
    const flags = ["d", "x", "X"].flatMap((flag) => (options.has(flag) ? `-${flag}` : []));
    removeWhatCleanWould(
      git,
      [...twice, ...flags, ...exclusions(options)],
      options.operands.length > 0 ? pathspecs : [],
    );
  }
  return UNSEEN;
}

function exclusions(options: Options): string[] {
  return options.values("exclude").flatMap((rule) => (isKnown(rule) ? `--exclude=${rule}` : []));
}

function discardUntracked(git: GitCall, options: Options, pathspecs: string[]): void {
  const { repository, simulation } = git;
  let changes = repository.changes(pathspecs).filter(({ untracked }) => untracked);
  const entersDirectories = options.has("d") || options.operands.length > 0;
  if (changes.length > 0 && (!entersDirectories || options.has("exclude"))) {
    const limits = [...(entersDirectories ? [] : ["--directory"]), ...exclusions(options)];
    const reached = new Set(repository.files(["--others", "--exclude-standard", ...limits], pathspecs));
    const unanswered = [...reached].filter((path) => repository.pending.doubts.has(path));
    for (const path of unanswered) repository.record("discard", path, false);
    changes = changes.filter(({ path, doubt }) => doubt || reached.has(path));
  }
  // A directory here is a repository of its own.
  const files = changes.filter(({ path, doubt }) => doubt || simulation.disk.kind(path) !== "directory");
  discard(git, files, namer(git, options.operands));
  for (const { path, doubt } of files) if (!doubt) simulation.disk.put(path, { kind: "missing" });
}

/** Ignored files and nested repositories are not in `git status`, so git is asked for a dry run. */
export function removeWhatCleanWould(git: GitCall, options: string[], pathspecs: string[]): void {
  const { repository, simulation } = git;
  const known = pathspecs.every(isKnown) ? pathspecs : [":/"];
  const answer = repository.ask(["clean", "--dry-run", ...options, "--", ...known]);
  const reports = lines(answer ?? "");
  if (answer === undefined || !reports.every((line) => line.startsWith("Would "))) {
    simulation.reachEverything(
      simulation.git.failure("clean"),
      "delete",
      known.length > 0 ? repository.root : repository.cwd,
    );
    return;
  }
  const names = reports.flatMap((line) => /^Would remove (.*)/.exec(line)?.[1] ?? []).map(unquote);
  for (const file of targets(git, names, false)) {
    if (file.kind !== "missing") remove(git, { ...file, sweep: true });
  }
}
