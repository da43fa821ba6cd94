import { resolve } from "node:path";
import { isAmong, type ProgramCall, type Table } from "../call.ts";
import { Options } from "../options.ts";
import { isKnown, UNKNOWN } from "../unknown.ts";

const SPEC = `C|dir|cwd|prefix|directory|project|chdir= w|workspace|F|filter= r|requirement= registry= loglevel= python=
  e|editable= cache= omit= include= install-strategy= reporter= network-timeout= cache-folder= store-dir=
  f|force|force-reinstall|reinstall|U|upgrade|clear|sync|replaces
  g|global|dry-run|package-lock-only|lockfile-only|h|help|v|version|check|harmless`;

/** Tells from a manager's operands whether it takes away what is installed. Adding a package by name does not. */
type Replaces = (operands: string[], forced: boolean) => boolean;

const node: Replaces = ([action = "", ...packages], forced) =>
  isAmong(action, "ci clean-install ic install-clean cit install-ci-test prune dedupe ddp rebuild rb") ||
  isAmong(action, "uninstall un remove rm r unlink update up upgrade") ||
  (isAmong(action, "install i add it install-test") && (forced || packages.length === 0));

const pip: Replaces = ([action], forced) =>
  action === "uninstall" || action === "sync" || (action === "install" && forced);

function among(actions: string): Replaces {
  return ([action = ""]) => isAmong(action, actions);
}

export const INSTALLERS: Table<(call: ProgramCall) => void> = {
  "npm pnpm bun": installer(node),
  yarn: installer((operands, forced) => operands.length === 0 || node(operands, forced)),
  pip: installer(pip, activeEnvironment),
  uv: installer(
    ([action = "", ...rest], forced) => (action === "pip" ? pip(rest, forced) : isAmong(action, "sync remove venv")),
    (call) => (call.args.includes("pip") ? activeEnvironment(call) : undefined),
  ),
  "poetry pdm pipenv": installer(
    (operands, forced) =>
      among("install sync update remove uninstall clean")(operands, forced) ||
      operands.join(" ").startsWith("env remove"),
  ),
  "bundle composer": installer(among("install update remove reinstall clean pristine")),
  "pip-sync": installer(() => true),
  "virtualenv venv": installer((_, forced) => forced),
  python: (call) => {
    const [flag, module = "", ...args] = call.args;
    if (flag === "-m" && module === "pip") installer(pip, activeEnvironment)({ ...call, args });
    if (flag === "-m" && isAmong(module, "venv virtualenv")) installer((_, forced) => forced)({ ...call, args });
  },
};

function installer(
  replaces: Replaces,
  environmentOf?: (call: ProgramCall) => string | undefined,
): (call: ProgramCall) => void {
  return (call) => {
    const { args, scope, simulation } = call;
    const options = new Options(args, SPEC);
    if (simulation.inPrivateTree || options.has("harmless")) return;
    const named = resolve(scope.cwd, options.value("chdir") ?? ".");
    const directory = isKnown(named) ? named : simulation.host.cwd;
    const environment = environmentOf?.(call);
    if (replaces(options.operands, options.has("replaces")))
      simulation.hazards.add({ kind: "reinstall", directory, environment });
    for (const source of environmentOf ? options.values("editable").filter(isKnown) : [])
      simulation.hazards.add({
        kind: "editable",
        directory: resolve(directory, source.replace(/\[.*\]$/, "")),
        environment,
      });
  };
}

/** The virtual environment that a Python tool installs into: the one that it lies in, or else the activated one. */
function activeEnvironment({ program, scope, simulation }: ProgramCall): string | undefined {
  const own = /^(.+)\/bin\/(pip|python)[\d.]*$/.exec(program)?.[1];
  const local = program === "uv" ? ".venv" : undefined;
  return simulation.disk.resolve(scope.cwd, own ?? scope.env("VIRTUAL_ENV") ?? local ?? UNKNOWN, true);
}
