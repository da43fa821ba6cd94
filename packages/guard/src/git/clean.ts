import { join } from "node:path";
import { type Outcome, opaque, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { discard, type GitCall, namer, offerPaths } from "./invocation.ts";
import { pathsOf } from "./status.ts";

export function clean(git: GitCall): Outcome {
  const { repository } = git;
  const options = new Options(git.args, "f|force d x X e|exclude= i|interactive");
  // Ignored files are nobody's work, and there may be very many, so they are not listed.
  if (options.has("interactive", "X")) return opaque(git);
  if (!options.has("force") && !/^(false|no|off|0)$/i.test(repository.config("clean.requireForce") ?? ""))
    return UNSEEN;
  const pathspecs = options.operands.length > 0 ? options.operands : ["."];
  let changes = repository.changes(pathspecs).filter(({ untracked }) => untracked);
  const entersDirectories = options.has("d") || options.operands.length > 0;
  if (changes.length > 0 && (!entersDirectories || options.has("exclude"))) {
    const limits = [
      ...(entersDirectories ? [] : ["--directory"]),
      ...options.values("exclude").map((rule) => `--exclude=${rule}`),
    ];
    const names = repository.list(
      ["ls-files", "-z", "--full-name", "--others", "--exclude-standard", ...limits],
      pathspecs,
    );
    const reached = new Set(names.map((name) => join(repository.root, name)));
    changes = changes.filter(({ path }) => reached.has(path));
  }
  // A directory here is a repository of its own, which git leaves alone.
  changes = changes.filter(({ path }) => git.simulation.disk.kind(path) !== "directory");
  discard(git, changes, namer(git, options.operands));
  for (const { path } of changes) git.simulation.disk.put(path, { kind: "missing" });
  offerPaths(git, ["clean", ...options.without()], pathsOf(changes));
  return options.has("x") ? opaque(git) : UNSEEN;
}
