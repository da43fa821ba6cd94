import { basename } from "node:path";
import { checks, isAmong, lookUp, type Outcome, opaque, type ProgramCall, UNSEEN } from "../call.ts";
import { git } from "../git/git.ts";
import { noteProgram } from "../hazards/programs.ts";
import { isKnown } from "../unknown.ts";
import { agents } from "./agents.ts";
import { BUILTINS } from "./builtins.ts";
import { onlyChecks } from "./checkers.ts";
import { COPIERS } from "./copy.ts";
import { EDITORS } from "./editors.ts";
import { fd } from "./fd.ts";
import { FILE_TOOLS } from "./file-tools.ts";
import { FILTERS } from "./filters.ts";
import { find } from "./find.ts";
import { FORMATTERS, format } from "./formatters.ts";
import { gh } from "./gh.ts";
import { GREPS } from "./grep.ts";
import { noteKnownWrites } from "./known-writers.ts";
import { OUTPUT_WRITERS } from "./output-writers.ts";
import { PATCHERS } from "./patchers.ts";
import { PRINTERS } from "./printers.ts";
import { READ_ONLY, READ_ONLY_SUBCOMMANDS } from "./read-only.ts";
import { rsync } from "./rsync.ts";
import { RUNNERS } from "./runners.ts";
import { SHELLS } from "./shells.ts";
import { TESTS } from "./test.ts";
import { VARIABLE_BUILTINS } from "./variables.ts";
import { filesShown } from "./viewers.ts";
import { WRAPPERS } from "./wrappers.ts";
import { xargs } from "./xargs.ts";

const TABLES = [
  { git, find, "fd fdfind": fd, gh, rsync, xargs },
  BUILTINS,
  VARIABLE_BUILTINS,
  TESTS,
  PRINTERS,
  FILTERS,
  GREPS,
  FILE_TOOLS,
  COPIERS,
  EDITORS,
  PATCHERS,
  OUTPUT_WRITERS,
  SHELLS,
  WRAPPERS,
  RUNNERS,
];

/** Elsewhere, as in `./install` or `scripts/test`, a familiar name is the project's own script. */
const INSTALLED = /^[^/]+$|^\/.*\/s?bin\/[^/]+$|^\/s?bin\/[^/]+$|(^|\/)(node_modules\/\.bin|\.?venv\/bin)\/[^/]+$/;

export function runProgram(call: ProgramCall): Outcome {
  // In zsh, `=rm` is the path of `rm`.
  const name = basename(call.program).replace(/^=(?=\w)/, "");
  noteProgram(name, call);
  noteKnownWrites(name, call);
  const shows = filesShown(name, call);
  const outcome = runNamed(name, call);
  return shows ? { ...outcome, shows } : outcome;
}

function runNamed(name: string, call: ProgramCall): Outcome {
  if (name === "agents" || name === "agents.ts") return agents(call);
  if (!isKnown(name)) call.simulation.dependsOnUnknown();
  if (!isKnown(name) || !(INSTALLED.test(call.program) || (name === "git" && call.program.startsWith("/")))) {
    return opaque(call);
  }
  const [first = ""] = call.args;
  if (isAmong(name, READ_ONLY) || isAmong(first || "-", lookUp(READ_ONLY_SUBCOMMANDS, name) ?? "")) return UNSEEN;
  if (call.args.length === 1 && (first === "--version" || first === "--help") && name !== "echo") return UNSEEN;
  if (onlyChecks(name, call)) return checks(call);
  for (const table of TABLES) {
    const program = lookUp(table, name.replace(/^python[\d.]+$/, "python"));
    if (program) return program(call);
  }
  const formatter = lookUp(FORMATTERS, name);
  return formatter ? format(call, formatter) : opaque(call);
}
