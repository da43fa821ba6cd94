// Real package managers and build tools. In each project a peer breaks the code in the checkout, and nobody else's run sees it.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { Registry } from "./support/registry.ts";
import { lacks, toolsOn, YARN_1 } from "./support/tools.ts";

const machine = new Machine().withAgents();
const registry = new Registry();
await registry.publish("outside", "1.0.0");
await registry.publish("plugin", "1.0.0", { peerDependencies: { outside: "*" } });
const tools = { ...registry.env(machine), ...toolsOn(machine) };

/** `source` has the word "sound", and `check` prints it. `prefix` is what a user's shell has done before any command. */
async function isolates({ files, source, install, check, reinstall = "", prefix = "", env = {} }) {
  const ignored = "node_modules\n.venv\n.pnp.*\n.yarn\ntarget\n__pycache__\n";
  const checkout = await checkoutOn(machine, { files: { ".gitignore": ignored, ...files } });
  const sh = (script) => checkout.must(["sh", "-ec", script], { env: { ...tools, ...env } });
  await sh(install);
  await checkout.commitAll();
  const [ada, bo] = await checkout.sessions(2);
  await ada.write("notes.txt");
  await bo.edit(source, "sound", "broken");
  const run = (name, command = check) => sh(`${prefix}\nagents run ${name} -- ${command}`);

  expect(await sh(`${prefix}\n${check}`)).toBe("broken\n");
  const before = checkout.snapshot();
  expect(await run(bo.name)).toBe("broken\n");
  expect(await run(ada.name)).toBe("sound\n");
  if (reinstall) await run("--head", reinstall);
  expect(await run("--head")).toBe("sound\n");
  expect(checkout.snapshot()).toEqual(before);
  expect(await sh(`${prefix}\n${check}`)).toBe("broken\n");
}

function nodeProject(range, more = {}) {
  const dependencies = { "@acme/lib": range, outside: "^1.0.0", plugin: "^1.0.0" };
  const workspaces = range.startsWith("file:") ? undefined : ["lib"];
  return {
    source: "lib/index.js",
    files: {
      "package.json": JSON.stringify({ name: "app", private: true, workspaces, dependencies }),
      "pnpm-workspace.yaml": `packages: [${workspaces ?? ""}]\n`,
      "lib/package.json": JSON.stringify({ name: "@acme/lib", version: "1.0.0", bin: { greet: "greet.js" } }),
      "lib/index.js": 'module.exports = "sound";\n',
      "lib/greet.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"));\n',
      "main.js": 'require("outside");\nrequire("plugin");\nconsole.log(require("@acme/lib"));\n',
      ...more,
    },
  };
}

test.each([
  ["npm", "*", "npm install", "npm ci"],
  ["pnpm", "workspace:*", "pnpm install", "rm -r node_modules; pnpm install"],
  ["pnpm", "file:lib", "pnpm install", ""],
  ["bun", "workspace:*", "bun install --linker hoisted", "rm -r node_modules; bun install --linker hoisted"],
  ["bun", "workspace:*", "bun install --linker isolated", "rm -r node_modules; bun install --linker isolated"],
  ["bun", "file:lib", "bun install", ""],
])("%s with %s, by %s", async (_, range, install, reinstall) => {
  const check = `sh -ec 'test "$(node main.js)" = "$(node node_modules/.bin/greet 2>/dev/null || node_modules/.bin/greet)"; node main.js'`;
  // A script that patches a package as soon as it is installed would write through a link from the manager's store.
  const patch = "echo >> node_modules/outside/index.js";
  await isolates({ ...nodeProject(range), install, reinstall: `sh -ec '${reinstall || "true"}; ${patch}'`, check });
});

test.skipIf(lacks("yarn"))("Yarn's Plug'n'Play, with its cache outside the checkout", async () => {
  const settings = `npmRegistryServer: ${registry.url}\nunsafeHttpWhitelist: [127.0.0.1]\n`;
  await isolates({
    ...nodeProject("workspace:*", { ".yarnrc.yml": settings }),
    env: { YARN_GLOBAL_FOLDER: join(machine.root, "yarn") },
    install: "yarn install",
    check: "node --require ./.pnp.cjs main.js",
  });
});

test.skipIf(lacks("yarn"))("Yarn's Plug'n'Play, which makes an archive of a file: package", async () => {
  const settings = `npmRegistryServer: ${registry.url}\nunsafeHttpWhitelist: [127.0.0.1]\n`;
  await isolates({
    ...nodeProject("file:lib", { ".yarnrc.yml": settings }),
    env: { YARN_GLOBAL_FOLDER: join(machine.root, "yarn") },
    install: "yarn install",
    // The archive has the peer's edit once anyone installs again.
    prefix: "git diff --quiet yarn.lock && yarn install >/dev/null",
    check: "node --require ./.pnp.cjs main.js",
  });
});

test.skipIf(lacks("yarn"))("Yarn 1, which copies a file: package", async () => {
  const install = `"${YARN_1}/yarn" install --registry ${registry.url}`;
  const project = nodeProject("file:lib");
  // The copy has the peer's edit once anyone installs again.
  const prefix = "cmp -s lib/index.js node_modules/@acme/lib/index.js || cp lib/index.js node_modules/@acme/lib";
  await isolates({ ...project, install, prefix, check: "node main.js" });
});

const UV_BUILD = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n';
const POETRY_BUILD = '[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n';

function pythonProject(build) {
  const project = '[project]\nname = "shop"\nversion = "1.0"\nrequires-python = ">=3.9"\n';
  return {
    source: "src/shop/__init__.py",
    files: {
      "pyproject.toml": `${project}[project.scripts]\nshop = "shop:main"\n${build}`,
      "src/shop/__init__.py": 'def main():\n    print("sound")\n',
    },
  };
}

const outsideEnvironment = join(machine.root, "environments/shop");
test.skipIf(lacks("uv", "python3")).each([
  ["uv", { install: "uv sync", check: "uv run shop" }],
  ["an activated environment", { install: "uv sync", prefix: ". .venv/bin/activate", check: "shop" }],
  [
    "an activated environment outside the checkout",
    {
      install: `UV_PROJECT_ENVIRONMENT=${outsideEnvironment} uv sync`,
      prefix: `. ${outsideEnvironment}/bin/activate`,
      reinstall: "uv pip install --reinstall -e .",
      check: "shop",
    },
  ],
  [
    "an interpreter that is named by its path",
    {
      install: `UV_PROJECT_ENVIRONMENT=${outsideEnvironment}-2 uv sync`,
      check: `${outsideEnvironment}-2/bin/python -c 'import shop; shop.main()'`,
    },
  ],
])("Python with %s", (_, steps) => isolates({ ...pythonProject(UV_BUILD), ...steps }));

test.skipIf(lacks("poetry"))("Poetry, with its environment outside the checkout", () =>
  isolates({ ...pythonProject(POETRY_BUILD), install: "poetry install", check: "poetry run shop" }),
);

const CRATE = {
  source: "src/main.rs",
  files: {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": 'fn main() {\n    println!("sound");\n}\n',
  },
  install: "cargo generate-lockfile",
  check: "cargo run --quiet",
};

test.skipIf(lacks("cargo", "cc"))("Cargo with a shared target folder", () =>
  isolates({ ...CRATE, env: { CARGO_TARGET_DIR: join(machine.root, "target") } }),
);

test.skipIf(lacks("cargo", "cc"))("Cargo with its target folder in run.link", () =>
  isolates({ ...CRATE, files: { ...CRATE.files, "abreast.config.json": '{ "run": { "link": ["target"] } }' } }),
);

test.skipIf(lacks("go"))("Go, with an ignored go.work that a variable names", () =>
  isolates({
    source: "lib/lib.go",
    files: {
      ".gitignore": "go.work\n",
      "go.mod": "module example.com/app\n\ngo 1.21\n",
      "main.go": 'package main\n\nimport "example.com/lib"\n\nfunc main() { println(lib.State) }\n',
      "lib/go.mod": "module example.com/lib\n\ngo 1.21\n",
      "lib/lib.go": 'package lib\n\nconst State = "sound"\n',
    },
    install: "go work init . lib",
    prefix: 'export GOWORK="$PWD/go.work"',
    check: "sh -c 'go run . 2>&1'",
  }),
);

test.skipIf(lacks("mise"))("mise trusts the tree's config if, and only if, it trusts the checkout's", async () => {
  const checkout = await checkoutOn(machine, { files: { "mise.toml": '[env]\nSTATE = "sound"\n' } });
  const run = () =>
    checkout.run(["agents", "run", "--head", "--", "mise", "exec", "--", "printenv", "STATE"], { env: tools });
  expect(await run()).toMatchObject({ stdout: "", stderr: expect.stringContaining("not trusted") });
  await checkout.must(["mise", "trust"], { env: tools });
  expect((await run()).stdout).toBe("sound\n");
});
