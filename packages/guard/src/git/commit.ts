import { type Outcome, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { type GitCall, missesAny, namer, PATHSPEC_OPTIONS, pathspecsOf } from "./invocation.ts";
import { clean, isTracked, type WorkingState } from "./status.ts";

const SPEC = `a|all i|include o|only m|message= F|file= C|reuse-message= c|reedit-message= t|template= fixup= squash=
  author= date= cleanup= trailer= u|untracked-files=? S|gpg-sign=? amend allow-empty allow-empty-message
  p|interactive|patch dry-run|short|porcelain|long|z|null|reports ${PATHSPEC_OPTIONS}`;

export function commit(git: GitCall): Outcome {
  const { repository } = git;
  const options = new Options(git.args, SPEC);
  if (options.has("reports")) return UNSEEN;
  const pathspecs = pathspecsOf(git, options);
  const matched =
    pathspecs.length > 0 ? [...repository.changes(pathspecs), ...repository.hiddenChanges(pathspecs)] : [];
  const contradictory = options.has(pathspecs.length > 0 ? "all" : "include");
  if (contradictory || (!options.has("include") && missesAny(git, pathspecs, matched, "tracked"))) return UNSEEN;
  const only =
    options.has("only") ||
    options.value("fixup")?.startsWith("reword:") ||
    (pathspecs.length > 0 && !options.has("include", "patch"));
  const fromTree = (
    options.has("all") || (options.has("patch") && pathspecs.length === 0) ? repository.changes() : matched
  ).filter(isTracked);
  const fromIndex = only ? [] : repository.changes().filter(({ staged }) => staged);
  const contents = new Map<string, WorkingState>();
  for (const change of fromIndex) contents.set(change.path, { ...change, staged: false, added: false });
  for (const { path, named } of fromTree) contents.set(path, { ...clean(path), named });
  const named = namer(git, pathspecs);
  for (const [path, after] of contents) {
    repository.record("commit", path, named(path) || after.named === true);
    repository.update({ ...after, named: false });
  }
  // Its hooks may run a formatter.
  git.simulation.mayRewriteAny();
  return UNSEEN;
}
