import { type Outcome, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { type GitCall, missesAny, namer, PATHSPEC_OPTION_NAMES, PATHSPEC_OPTIONS, pathspecsOf } from "./invocation.ts";
import { clean, type FileState, isTracked } from "./status.ts";

const SPEC = `a|all i|include o|only m|message= F|file= C|reuse-message= c|reedit-message= t|template= fixup= squash=
  author= date= cleanup= trailer= u|untracked-files=? S|gpg-sign=? amend allow-empty allow-empty-message
  p|patch|interactive dry-run|short|porcelain|long|z|null|reports ${PATHSPEC_OPTIONS}`;

export function commit(git: GitCall): Outcome {
  const { repository } = git;
  const options = new Options(git.args, SPEC);
  if (options.has("reports")) return UNSEEN;
  const pathspecs = pathspecsOf(git, options);
  const matched = pathspecs.length > 0 ? repository.changes(pathspecs) : [];
  const contradictory = options.has(pathspecs.length > 0 ? "all" : "include");
  if (contradictory || (!options.has("include") && missesAny(git, pathspecs, matched, "tracked"))) return UNSEEN;
  const only =
    options.has("only") ||
    options.value("fixup")?.startsWith("reword:") ||
    (pathspecs.length > 0 && !options.has("include"));
  const fromTree = (options.has("all") ? repository.changes() : matched).filter(isTracked);
  const fromIndex = only ? [] : repository.changes().filter(({ staged }) => staged);
  const contents = new Map<string, FileState>();
  for (const change of fromIndex) contents.set(change.path, { ...change, staged: false, added: false });
  for (const { path, named } of fromTree) contents.set(path, { ...clean(path), named });
  const named = namer(git, pathspecs);
  for (const [path, after] of contents) {
    repository.record("commit", path, named(path) || after.named === true);
    repository.update({ ...after, named: false });
  }
  // Git refuses to commit only some files while it concludes a merge.
  if (!repository.isIn("MERGE_HEAD", "CHERRY_PICK_HEAD")) offerOnly(git, options, [...contents.keys()]);
  // Its hooks may run a formatter.
  git.simulation.mayRewriteAny();
  return UNSEEN;
}

function offerOnly(git: GitCall, options: Options, paths: string[]): void {
  const words = ["commit", ...options.without("all", "include", "only", ...PATHSPEC_OPTION_NAMES)];
  git.offer((allowed) => {
    const pathspecs = paths.filter(allowed).map((path) => git.repository.pathspecOf(path));
    if (pathspecs.length > 0) return [...words, "--", ...pathspecs];
    return options.has("amend", "allow-empty") ? [...words, "--only"] : undefined;
  });
}
