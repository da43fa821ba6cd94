import { basename } from "node:path";
import { BUN, type Format, GO, NPM, PNPM, tomlPackages, YARN } from "./formats.ts";

/** A package manager, and how it makes its lockfile from manifests alone. */
export interface Manager {
  lockfile: RegExp;
  /** Tells apart the generations of a manager whose lockfiles have the same name. */
  signature?: RegExp;
  /** The file beside the lockfile that it is made for. */
  manifest: string;
  /** The files that it reads, in any folder. */
  reads: RegExp;
  /** The files of which it only asks whether they are there. */
  looksFor?: RegExp;
  /** Its settings. Git may ignore them, since they can hold a registry's token. */
  settings?: string[];
  /** Without one, each lockfile at hand is tried as it is. */
  format?: Format;
  /** It runs no script of a package's or the project's. */
  command: string[];
  env?: Record<string, string>;
  /** What keeps it off the network, where anything does. */
  offline?: { flags?: string[]; env?: Record<string, string> };
  /** For a manager that never drops an entry: takes out what the command's output does not name. */
  prune?(lockfile: string, output: string): string;
}

const NODE_FILES =
  /(^|\/)(package\.(json5?|yaml)|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|\.yarn\/(releases|plugins)\/.*)$|\.patch$/;
const NODE = { manifest: "package.json", reads: NODE_FILES, offline: { flags: ["--offline"] } };
const BUN_INSTALL = ["bun", "install", "--lockfile-only", "--ignore-scripts"];
const PYTHON = { manifest: "pyproject.toml", reads: /(^|\/)(pyproject\.toml|setup\.cfg|README[^/]*)$|\.whl$/ };
const POETRY = {
  ...PYTHON,
  lockfile: /^poetry\.lock$/,
  settings: ["poetry.toml"],
  format: tomlPackages(({ name }) => `${name}`),
  env: { POETRY_VIRTUALENVS_CREATE: "false" },
};

const MANAGERS: Manager[] = [
  {
    ...NODE,
    lockfile: /^(package-lock|npm-shrinkwrap)\.json$/,
    settings: [".npmrc"],
    format: NPM,
    command: ["npm", "install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund"],
    env: { npm_config_fetch_retries: "0", npm_config_update_notifier: "false" },
  },
  {
    ...NODE,
    lockfile: /^pnpm-lock\.yaml$/,
    settings: [".npmrc"],
    format: PNPM,
    command: ["pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"],
    env: { npm_config_fetch_retries: "0", npm_config_update_notifier: "false" },
  },
  { ...NODE, lockfile: /^bun\.lock$/, settings: [".npmrc", "bunfig.toml"], format: BUN, command: BUN_INSTALL },
  { ...NODE, lockfile: /^bun\.lockb$/, settings: [".npmrc", "bunfig.toml"], command: BUN_INSTALL },
  {
    ...NODE,
    lockfile: /^yarn\.lock$/,
    signature: /^__metadata:/m,
    settings: [".yarnrc.yml"],
    format: YARN,
    command: ["yarn", "install", "--mode=update-lockfile"],
    env: { YARN_ENABLE_SCRIPTS: "0", YARN_ENABLE_IMMUTABLE_INSTALLS: "0", YARN_ENABLE_TELEMETRY: "0" },
    offline: { env: { YARN_ENABLE_NETWORK: "0" } },
  },
  {
    ...NODE,
    lockfile: /^yarn\.lock$/,
    settings: [".npmrc", ".yarnrc"],
    format: YARN,
    // Yarn 1 cannot write its lockfile without installing, and writes it in any case only when forced.
    command: ["yarn", "install", "--force", "--ignore-scripts", "--ignore-engines", "--non-interactive"],
  },
  {
    ...PYTHON,
    lockfile: /^uv\.lock$/,
    settings: ["uv.toml", ".python-version"],
    // With the project's own entry, uv would find the draft sufficient and leave it as it is.
    format: tomlPackages(({ name, source }) => (/"(editable|virtual)"/.test(JSON.stringify(source)) ? "" : `${name}`)),
    command: ["uv", "lock", "--no-build"],
    offline: { flags: ["--offline"] },
  },
  { ...POETRY, signature: /^# .* Poetry 1\./, command: ["poetry", "lock", "--no-update", "--no-interaction"] },
  { ...POETRY, command: ["poetry", "lock", "--no-interaction"] },
  {
    lockfile: /^Cargo\.lock$/,
    manifest: "Cargo.toml",
    reads: /(^|\/)(Cargo\.toml|\.cargo-checksum\.json|rust-toolchain(\.toml)?)$/,
    looksFor: /\.rs$/,
    settings: [".cargo/config.toml", ".cargo/config"],
    // A build has one version of a crate among those that are compatible: one 1.x, one 0.3.x.
    format: tomlPackages(({ name, version, source }) => `${name} ${/^[0.]*\d*/.exec(`${version}`)} ${source}`),
    command: ["cargo", "update", "--workspace"],
    offline: { flags: ["--offline"] },
  },
  {
    lockfile: /^go\.sum$/,
    manifest: "go.mod",
    reads: /(^|\/)go\.mod$/,
    format: GO,
    command: ["go", "mod", "graph"],
    env: { GOWORK: "off" },
    offline: { env: { GOPROXY: "off" } },
    prune(lockfile, graph) {
      const modules = new Set(graph.split(/\s/));
      return lockfile.replace(/^(\S+) ([^\s/]+).*\n/gm, (line, name, version) =>
        modules.has(`${name}@${version}`) ? line : "",
      );
    },
  },
];

/** These cannot be split by line either, and no row above can make them. */
const OTHER_LOCKFILES =
  /^((Gemfile|Pipfile|Podfile|composer|deno|flake|mix|pdm|pixi|pubspec)\.lock|packages\.lock\.json|Package\.resolved|gradle\.lockfile)$/;

export function isLockfile(path: string): boolean {
  const name = basename(path);
  return OTHER_LOCKFILES.test(name) || MANAGERS.some(({ lockfile }) => lockfile.test(name));
}

export function managerOf(path: string, versions: readonly string[]): Manager | undefined {
  return MANAGERS.find(
    ({ lockfile, signature }) =>
      lockfile.test(basename(path)) && (!signature || versions.some((text) => signature.test(text))),
  );
}
