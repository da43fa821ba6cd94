import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PACKAGE_ROOT } from "./support/machine.ts";

/** What each package may import. A trailing `types` means for types alone. The pure ones get no `node:fs`. */
const MAY_IMPORT = {
  "events-v3": ["valibot", "node:fs", "node:path", "bun:ffi"],
  guard: ["@abreast/git/status", "unbash", "diff", "node:fs", "node:path"],
  changes: ["diff/lib/diff/array.js"],
  coord: ["@abreast/changes", "@abreast/events-v3", "valibot"],
  hooks: ["@abreast/coord types", "valibot", "node:path"],
  render: ["@abreast/coord types", "@abreast/engine types", "@abreast/git types"],
};

/** The packages that do I/O may use the platform and libraries freely, and of the workspaces only these. */
const MAY_BUILD_ON = {
  git: ["events-v3"],
  engine: ["changes", "coord", "events-v3", "git", "guard", "hooks"],
  install: ["coord", "engine", "events-v3", "git", "hooks", "render"],
  observe: ["coord", "engine", "events-v3", "git", "hooks", "render", "render/time"],
};

function sourcesOf(directory) {
  const paths = [...new Bun.Glob("**/*.ts").scanSync({ cwd: join(PACKAGE_ROOT, directory), absolute: true })];
  return paths.map((path) => ({ path, text: readFileSync(path, "utf8") }));
}

function importsOf({ text }) {
  const statements = text.matchAll(
    /^(?:import|export) (type )?[^;]*?from "([^"]+)";|(?:require|import)\("([^"]+)"\)/gm,
  );
  return [...statements].map(([, types, named, loaded]) => ({
    target: named ?? loaded,
    typesOnly: types !== undefined,
  }));
}

test.each(Object.entries(MAY_IMPORT))("%s imports only what it may", (name, allowed) => {
  const root = join(PACKAGE_ROOT, "packages", name, "src");
  const sources = sourcesOf(`packages/${name}/src`);
  const isAllowed = ({ path }, { target, typesOnly }) =>
    target.startsWith(".")
      ? join(dirname(path), target).startsWith(root)
      : allowed.includes(target) || (typesOnly && allowed.includes(`${target} types`));
  const offences = sources.flatMap((source) =>
    importsOf(source).flatMap((found) => (isAllowed(source, found) ? [] : `${source.path}: ${found.target}`)),
  );
  expect(sources.flatMap(importsOf)).not.toBeEmpty();
  expect(offences).toEqual([]);
});

test.each(Object.entries(MAY_BUILD_ON))("%s builds only on the workspaces below it", (name, allowed) => {
  const root = join(PACKAGE_ROOT, "packages", name, "src");
  const isAllowed = ({ path }, { target }) => {
    if (!target.startsWith(".")) return !target.startsWith("@abreast/") || allowed.includes(target.slice(9));
    const file = join(dirname(path), target);
    return file.startsWith(root) || file === join(PACKAGE_ROOT, "package.json");
  };
  const offences = sourcesOf(`packages/${name}/src`).flatMap((source) =>
    importsOf(source).flatMap((found) => (isAllowed(source, found) ? [] : `${source.path}: ${found.target}`)),
  );
  expect(offences).toEqual([]);
});

test("every package has a rule here, and tests of its own", () => {
  const packages = readdirSync(join(PACKAGE_ROOT, "packages")).sort();
  expect(Object.keys({ ...MAY_IMPORT, ...MAY_BUILD_ON }).sort()).toEqual(packages);
  expect(packages.filter((name) => !existsSync(join(PACKAGE_ROOT, "packages", name, "test")))).toEqual([]);
});

test("the CLI reaches a package only through the entry points that it declares", () => {
  const isDeclared = (target) => {
    const [, name, entry] = /^@abreast\/([^/]+)\/(.+)/.exec(target) ?? [];
    if (!name) return !target.includes("packages/");
    return require(join(PACKAGE_ROOT, "packages", name, "package.json")).exports[`./${entry}`] !== undefined;
  };
  const imports = sourcesOf("apps/cli").flatMap(importsOf);
  expect(imports.filter(({ target }) => !isDeclared(target))).toEqual([]);
});

test("no package but hooks knows a client by name, and none reads the environment", () => {
  const offenders = (names, pattern) =>
    names
      .flatMap((name) => sourcesOf(`packages/${name}/src`))
      .flatMap(({ path, text }) => (pattern.test(text) ? path : []));
  expect(
    offenders(["events-v3", "guard", "coord", "render"], /"(claude-code|cursor|codex|copilot|gemini|opencode)"/),
  ).toEqual([]);
  expect(offenders(Object.keys(MAY_IMPORT), /process\.(env|stdout|exit)|Bun\.spawn/)).toEqual([]);
});
