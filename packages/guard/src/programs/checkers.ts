import { join } from "node:path";
import { isAmong, lookUp, type ProgramCall, type Table } from "../call.ts";

/** Test runners, type checkers and linters, each with the first words with which it is one. `*` is any. */
const CHECKERS: Table<string> = {
  "jest mocha ava tap uvu jasmine tsd knip publint attw cspell commitlint": "*",
  "pytest py.test unittest nose2 mypy pyright basedpyright pyre pytype flake8 pylint pyflakes pycodestyle bandit": "*",
  "rspec phpunit pest phpstan psalm ctest bats staticcheck govulncheck gotestsum yamllint hadolint actionlint": "*",
  "vitest svelte-check": "*",
  "playwright bun dotnet swift flutter dart mix zig rake rails sbt": "test analyze",
  "mvn gradle": "test check verify",
  "ty pyrefly flow astro": "check",
  "cypress golangci-lint": "run",
  "next ng": "lint",
  node: "--test --check",
  deno: "test check lint",
  go: "test vet build list env",
  cargo: "test t nextest check c clippy build b bench doc tree metadata",
};

/** Options and subcommands that tell one of them to write the project's files, or a file of the user's choice. */
const TOLD_TO_WRITE =
  /^(-u|-o|init|--?(update|fix|write|bless|accept|init|(test-|snapshot-)update|inline-snapshot|(force-)?regen|outputFile|junit-?xml|coverprofile|install-types|createstub)(?!tures)[\w.-]*)(=|$)/;
const TAKES_VALUE = /^(-r|--require|--import|--loader|-C|--cwd)$/;
const TOLD_BY_VARIABLE = /UPDATE|BLESS|OVERWRITE/;

export function isChecker(name: string): boolean {
  return lookUp(CHECKERS, name) !== undefined || isAmong(name, COMPILERS);
}

export function onlyChecks(name: string, call: ProgramCall): boolean {
  if (isAmong(name, COMPILERS)) return emitsNothing(call);
  const starts = lookUp(CHECKERS, name);
  if (starts === undefined) return false;
  const { args, scope } = call;
  const first =
    args.find((arg, at) => isAmong(arg, starts) || !(/^[+-]/.test(arg) || TAKES_VALUE.test(args[at - 1] ?? ""))) ?? "-";
  if (starts !== "*" && !isAmong(first, starts)) return false;
  return (
    !args.some((arg) => TOLD_TO_WRITE.test(arg)) && ![...scope.exported].some((name) => TOLD_BY_VARIABLE.test(name))
  );
}

const COMPILERS = "tsc tsgo vue-tsc";

/** TypeScript's compiler writes unless its options or its configuration say that it does not. */
function emitsNothing({ args, simulation: { disk }, scope }: ProgramCall): boolean {
  const at = args.findIndex((arg) => /^--noemit$/i.test(arg));
  if (at >= 0) return args[at + 1] !== "false";
  if (args.some((arg) => /^--(out|init|declaration)|\.[cm]?tsx?$/.test(arg))) return false;
  const named = args.find((_, at) => /^(-p|--project)$/.test(args[at - 1] ?? ""));
  const path = disk.resolve(scope.cwd, named ?? ".", true);
  if (path === undefined) return false;
  const file = disk.kind(path) === "file" ? path : join(disk.above(path, "tsconfig.json") ?? path, "tsconfig.json");
  // With no configuration it has nothing to compile.
  return disk.kind(file) === "missing" || /^(?!\s*\/[/*]).*"noEmit"\s*:\s*true/m.test(disk.read(file));
}
