import { join, relative } from "node:path";
import { type Outcome, opaque, UNSEEN } from "../call.ts";
import { editAnyUnder, isWithin, readAll, type WriteManner } from "../files.ts";
import { Options } from "../options.ts";
import { Pattern } from "../pattern.ts";
import { mannerOf, readDiff, stripComponents } from "../unified-diff.ts";
import { isKnown } from "../unknown.ts";
import type { GitCall } from "./invocation.ts";
import { clean } from "./status.ts";

const SPEC = `check|stat|numstat|summary|reports apply R|reverse cached 3|3way|index reject p= C= directory= include=
  exclude= whitespace=`;

export function apply(git: GitCall): Outcome {
  const { repository } = git;
  const options = new Options(git.args, SPEC);
  if (options.has("reports") && !options.has("apply")) return UNSEEN;
  const patch = readAll(git, options.operands);
  if (!isKnown(patch) || options.has("reject")) opaque(git);
  if (!isKnown(patch) && options.has("reverse") && !options.has("cached")) editAnyUnder(git, repository.cwd);
  const matches = (option: string, path: string): boolean =>
    options.values(option).some((pattern) => new Pattern(pattern).test(relative(repository.root, path)));
  for (const file of readDiff(patch)) {
    const { from, to, renamed, byGit } = file;
    const [before, after] = (options.has("reverse") ? [to, from] : [from, to]).map((side) => {
      const name = side && stripComponents(side, Number(options.value("p") ?? (byGit || side.includes("/") ? 1 : 0)));
      return name && isKnown(name)
        ? join(byGit ? repository.root : repository.cwd, options.value("directory") ?? "", name)
        : undefined;
    });
    const subject = after ?? before;
    // Git skips what is outside the directory that it runs in.
    if (subject === undefined || !isWithin(subject, repository.cwd) || matches("exclude", subject)) continue;
    if (options.has("include") && !matches("include", subject)) continue;
    if (before !== undefined && (renamed || after === undefined)) change(git, options, "delete", before);
    const exact = !options.has("index", "reject", "recount", "ignore-whitespace", "C");
    const manner: WriteManner = exact
      ? mannerOf(file, { reverse: options.has("reverse"), fuzzFactor: 0 })
      : { how: "in_place" };
    if (after !== undefined) change(git, options, "write", after, before === after ? manner : {});
  }
  return UNSEEN;
}

function change(
  { repository, simulation }: GitCall,
  options: Options,
  kind: "write" | "delete",
  path: string,
  manner?: WriteManner,
): void {
  if (!options.has("cached")) {
    simulation.record({ kind, path, tree: false, sweep: false, ...manner });
    simulation.disk.put(path, { kind: kind === "write" ? "file" : "missing" });
  }
  if (options.has("cached", "index")) {
    repository.record("stage", path, true);
    repository.update({ ...clean(path), staged: true, unstaged: options.has("cached"), named: true });
  }
}
