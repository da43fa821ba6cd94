import { resolve } from "node:path";
import { isAmong, lookUp, type Outcome, opaque, type ProgramCall, type Table, UNSEEN } from "../call.ts";
import { noteGit } from "../hazards/git.ts";
import { Options } from "../options.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";
import { apply } from "./apply.ts";
import { CHECKOUTS } from "./checkout.ts";
import { clean } from "./clean.ts";
import { commit } from "./commit.ts";
import { HOUSEKEEPING, makesRepository } from "./housekeeping.ts";
import { INTEGRATIONS } from "./integrate.ts";
import type { Subcommand } from "./invocation.ts";
import { query } from "./queries.ts";
import { RepositoryModel, type Setting } from "./repository.ts";
import { RESETS } from "./reset.ts";
import { STAGING } from "./staging.ts";
import { stash } from "./stash.ts";

const SUBCOMMANDS: Table<Subcommand> = {
  apply,
  clean,
  commit,
  stash,
  ...STAGING,
  ...CHECKOUTS,
  ...RESETS,
  ...INTEGRATIONS,
  ...HOUSEKEEPING,
};

const PATHSPEC_MODES = ["literal", "glob", "noglob", "icase"];

export function git(call: ProgramCall): Outcome {
  const globals = new Options(call.args, "+ C= c= git-dir= work-tree= namespace= config-env= v|version|h|help");
  const [subcommand, ...args] = globals.operands;
  if (subcommand === undefined || globals.has("help") || args[0] === "--help" || args[0] === "-h") return UNSEEN;
  const setting = settingOf(call, globals);
  if (call.simulation.inPrivateTree && !isKnown(setting.workTree ?? setting.cwd)) return UNSEEN;
  if (isKnown(subcommand)) call.simulation.gitVerbs.add(subcommand);
  const scope = call.scope.fork();
  scope.cwd = setting.cwd;
  const head = [call.program, ...call.args.slice(0, -globals.operands.length)];
  const inner: ProgramCall = { ...call, args, scope };
  const answer = query(subcommand, inner, () => RepositoryModel.open(call, setting));
  if (answer) return answer;
  // An alias may yet turn out to only read, but finding that out takes a look at the configuration.
  if (call.simulation.textOnly || !isKnown(subcommand)) return opaque(call);
  if (isAmong(subcommand, "init clone")) return makesRepository(subcommand, inner);
  if (isAmong(subcommand, "checkout switch branch rebase bisect symbolic-ref")) call.simulation.movesHead = true;
  const repository = RepositoryModel.open(call, setting);
  if (repository) noteGit({ ...inner, subcommand, repository });
  // With an index of its own, the command is not staging in the shared one.
  if (!repository || call.scope.env("GIT_INDEX_FILE") !== undefined) return opaque(call);
  const run = lookUp(SUBCOMMANDS, subcommand);
  if (!run) return runAlias(call, head, repository, subcommand, args);
  call.simulation.mayWrite();
  return run({ ...inner, subcommand, repository });
}

function settingOf({ scope }: ProgramCall, globals: Options): Setting {
  const config = new Map<string, string>();
  // Each key that is counted has to be set, so the first that is not ends the count.
  for (let at = 0; at < Number(scope.env("GIT_CONFIG_COUNT")); at++) {
    const key = scope.env(`GIT_CONFIG_KEY_${at}`);
    if (key === undefined) break;
    config.set(key.toLowerCase(), scope.env(`GIT_CONFIG_VALUE_${at}`) ?? "");
  }
  for (const pair of globals.values("c")) {
    const [, key = "", value = "true"] = /^([^=]*)(?:=(.*))?$/s.exec(pair) ?? [];
    config.set(key.toLowerCase(), value);
  }
  const isOn = (mode: string): boolean =>
    globals.has(`${mode}-pathspecs`) ||
    /^(1|true|yes|on)$/i.test(scope.env(`GIT_${mode.toUpperCase()}_PATHSPECS`) ?? "");
  const enter = (cwd: string, word: string): string =>
    isKnown(word) && (isKnown(cwd) || word.startsWith("/")) ? resolve(cwd, word) : UNKNOWN;
  return {
    cwd: globals.values("C").reduce(enter, scope.cwd),
    gitDirectory: globals.value("git-dir") ?? scope.env("GIT_DIR"),
    workTree: globals.value("work-tree") ?? scope.env("GIT_WORK_TREE"),
    pathspecModes: PATHSPEC_MODES.filter(isOn).map((mode) => `--${mode}-pathspecs`),
    config,
  };
}

function runAlias(
  call: ProgramCall,
  head: string[],
  repository: RepositoryModel,
  name: string,
  args: string[],
): Outcome {
  const alias = repository.config(`alias.${name}`);
  const marker = `alias ${name}`;
  // Git refuses an alias that leads back to itself.
  if (alias === undefined || call.scope.exported.has(marker)) return opaque(call);
  if (alias.startsWith("!")) {
    const scope = call.scope.spawn([alias, ...args]);
    scope.cwd = repository.root;
    scope.export(marker, "");
    return call.interpret(args.length > 0 ? `${alias.slice(1)} "$@"` : alias.slice(1), { scope });
  }
  const scope = call.scope.fork();
  scope.export(marker, "");
  const words = (alias.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+/gs) ?? []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs, "$1$2$3"),
  );
  return call.run([...head, ...words, ...args], { scope });
}
