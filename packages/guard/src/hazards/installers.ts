import { resolve } from "node:path";
import { isAmong, type ProgramCall, type Table } from "../call.ts";
import { Options } from "../options.ts";
import { isKnown } from "../unknown.ts";

const SPEC = `C|dir|cwd|prefix|directory|project|chdir= w|workspace|F|filter= r|requirement= registry= loglevel= python=
  cache= omit= include= install-strategy= reporter= network-timeout= cache-folder= store-dir=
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
  pip: installer(pip),
  uv: installer(([action = "", ...rest], forced) =>
    action === "pip" ? pip(rest, forced) : isAmong(action, "sync remove venv"),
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
    if (flag === "-m" && module === "pip") installer(pip)({ ...call, args });
    if (flag === "-m" && isAmong(module, "venv virtualenv")) installer((_, forced) => forced)({ ...call, args });
  },
};

function installer(replaces: Replaces): (call: ProgramCall) => void {
  return ({ args, scope, simulation }) => {
    const options = new Options(args, SPEC);
    if (simulation.inPrivateTree || options.has("harmless") || !replaces(options.operands, options.has("replaces")))
      return;
    const directory = resolve(scope.cwd, options.value("chdir") ?? ".");
    simulation.hazards.add({ kind: "reinstall", directory: isKnown(directory) ? directory : simulation.host.cwd });
  };
}
