// Two sessions change one lockfile, with the real package managers. Each gets the lockfile that it would have had alone.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { Registry } from "./support/registry.ts";
import { lacks, toolsOn, YARN_1 } from "./support/tools.ts";

const machine = new Machine().withAgents();
const registry = new Registry();
const tools = { ...registry.env(machine), ...toolsOn(machine), YARN_GLOBAL_FOLDER: join(machine.root, "yarn") };

async function scene(files, install, env = tools) {
  const checkout = await checkoutOn(machine, { files: { ".gitignore": "node_modules\n.yarn\n.pnp.*\n", ...files } });
  const sh = (script) => checkout.must(["sh", "-ec", script], { env });
  await sh(install);
  await checkout.commitAll();
  const [ada, bo] = await checkout.sessions(2);
  const as = async (session, command) => {
    const call = await session.requestShell(command);
    const result = await checkout.run(["sh", "-ec", command], { env: { ...env, ...session.shellEnv } });
    await call.succeed();
    expect([call.refusal, result.code, result.code && result.stderr + result.stdout]).toEqual([undefined, 0, 0]);
    return result.stdout;
  };
  return { checkout, ada, bo, sh, as };
}

test.each([
  ["npm", "package-lock.json", "npm install", "npm ci"],
  ["pnpm", "pnpm-lock.yaml", "pnpm add", "pnpm install --frozen-lockfile"],
  ["bun", "bun.lock", "bun add", "bun install --frozen-lockfile"],
  ...(lacks("yarn")
    ? []
    : [
        ["yarn", "yarn.lock", "yarn add", "yarn install --immutable"],
        ["yarn1", "yarn.lock", "yarn add", "yarn install --frozen-lockfile"],
      ]),
])("%s: one adds a package that brings another, which the other adds too", async (name, lockfile, add, frozen) => {
  const [brings, shared, old] = ["brings", "shared", "old"].map((word) => `${name}-${word}`);
  await registry.publish(brings, "1.0.0", { dependencies: { [shared]: "^1.0.0" } });
  for (const one of [shared, old]) await registry.publish(one, "1.0.0");
  const files = {
    "package.json": `${JSON.stringify({ private: true, scripts: { preinstall: "test -d .git" } }, null, 2)}\n`,
    ".yarnrc": `registry "${registry.url}"\n`,
    ".yarnrc.yml": `npmRegistryServer: ${registry.url}\nunsafeHttpWhitelist: [127.0.0.1]\n`,
  };
  const env = { ...tools, ...(name === "yarn1" && { PATH: `${YARN_1}:${tools.PATH}` }) };
  const { checkout, ada, bo, sh, as } = await scene(files, `${add} ${old}`, env);
  await registry.publish(old, "2.0.0");
  await as(ada, `${add} ${brings} ${old}@^2.0.0`);
  await as(bo, `${add} ${shared}`);
  for (const one of [shared, old]) await registry.publish(one, "1.1.0");
  const both = checkout.read(lockfile);
  registry.requests.length = 0;

  await as(bo, "agents commit -m Bo");
  const committed = await checkout.git("show", `HEAD:${lockfile}`);
  expect(committed).toContain(shared);
  expect(committed).not.toMatch(new RegExp(`${brings}|1\\.1\\.0|2\\.0\\.0`));
  expect(checkout.read(lockfile)).toBe(both);
  expect(registry.requests).toEqual([]);
  await sh(`agents run --head -- env CI=1 ${frozen}`);
  await as(ada, "agents discard");
  expect(await checkout.git("status", "--short")).toBe("");
});

test("a package that one removes and the other brings back is no loss, and each commit installs", async () => {
  await registry.publish("leaves", "1.0.0", { dependencies: { returns: "^1.0.0" } });
  for (const name of ["returns", "stays"]) await registry.publish(name, "1.0.0");
  const { checkout, ada, bo, sh, as } = await scene(
    { "package.json": '{\n  "private": true\n}\n' },
    "pnpm add leaves stays",
  );
  await as(ada, "pnpm remove leaves");
  await as(bo, "pnpm add returns");
  expect(await checkout.must(["agents", "restore"])).not.toContain("lost");
  for (const session of [ada, bo]) {
    await as(session, "agents commit -m Packages");
    await sh("agents run --head -- pnpm install --frozen-lockfile");
  }
  expect(await checkout.git("status", "--short")).toBe("");
});

test("an update within a range goes with its author alone, in a workspace, through run and discard", async () => {
  for (const name of ["drifts", "added"]) await registry.publish(name, "1.0.0");
  const files = {
    "package.json": '{ "name": "root", "workspaces": ["app"] }\n',
    "app/package.json": `${JSON.stringify({ name: "app", dependencies: { drifts: "^1.0.0" } }, null, 2)}\n`,
  };
  const { checkout, ada, bo, as } = await scene(files, "npm install");
  await registry.publish("drifts", "1.1.0");
  await as(ada, "npm update --prefer-online drifts");
  const adas = checkout.read("package-lock.json");
  await as(bo, "npm install --workspace app added");
  const { packages } = JSON.parse(await as(bo, "agents run -- cat package-lock.json"));
  expect(packages).toMatchObject({ "node_modules/drifts": { version: "1.0.0" }, "node_modules/added": {} });
  await as(bo, "agents discard");
  expect(checkout.read("package-lock.json")).toBe(adas);
});

const python = (name, more = "") =>
  `[project]\nname = "${name}"\nversion = "1.0"\nrequires-python = ">=3.9"\ndependencies = [\n# first\n\n\n# last\n]\n${more}`;
const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\n[dependencies]\n# first\n\n\n# last\n`;

/** An archive in the layout that a Python wheel or a Go module has. */
async function zip(files) {
  const folder = machine.folder(files);
  const script = "import sys, zipfile\nwith zipfile.ZipFile('out.zip', 'w') as z: [z.write(p) for p in sys.argv[1:]]";
  await folder.must(["python3", "-c", script, ...Object.keys(files)], { env: tools });
  return Bun.file(folder.at("out.zip")).bytes();
}

async function wheels() {
  const wheel = async (name) => [
    `wheels/${name}-1.0-py3-none-any.whl`,
    await zip({
      [`${name}-1.0.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${name}-1.0.dist-info/WHEEL`]: "Wheel-Version: 1.0\nTag: py3-none-any\n",
    }),
  ];
  return Object.fromEntries([await wheel("left"), await wheel("right")]);
}

async function goProxy() {
  const module = async (name) => {
    const [path, mod] = [`example.com/${name}`, `module example.com/${name}\n`];
    return {
      [`${path}/@v/v1.0.0.mod`]: mod,
      [`${path}/@v/v1.0.0.zip`]: await zip({ [`${path}@v1.0.0/go.mod`]: mod }),
      [`${path}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
    };
  };
  return Bun.pathToFileURL(machine.folder({ ...(await module("left")), ...(await module("right")) }).path).href;
}

for (const [program, lockfile, manifest, lock, verify, project] of [
  [
    "uv",
    "uv.lock",
    "pyproject.toml",
    "uv lock",
    "uv lock --locked",
    async () => ({
      files: {
        ...(await wheels()),
        "pyproject.toml": python("shop", '[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n'),
      },
      line: (name) => `"${name}",`,
    }),
  ],
  [
    "poetry",
    "poetry.lock",
    "pyproject.toml",
    "poetry lock",
    "poetry check --lock",
    async () => ({
      files: { ...(await wheels()), "pyproject.toml": python("shop") },
      line: (name) => `"${name} @ wheels/${name}-1.0-py3-none-any.whl",`,
    }),
  ],
  [
    "cargo",
    "Cargo.lock",
    "Cargo.toml",
    "cargo update --workspace",
    "cargo metadata --locked",
    async () => ({
      files: Object.fromEntries(
        [
          ["shop", "."],
          ["left", "left"],
          ["right", "right"],
        ].flatMap(([name, folder]) => [
          [`${folder}/Cargo.toml`, crate(name)],
          [`${folder}/src/lib.rs`, ""],
        ]),
      ),
      line: (name) => `${name} = { path = "${name}" }`,
    }),
  ],
  [
    "go",
    "go.sum",
    "go.mod",
    "go mod download all",
    "go list -m all",
    async () => ({
      files: { "go.mod": "module shop\n\ngo 1.21\n\n// first\n\n// between\n\n// last\n" },
      line: (name) => `require example.com/${name} v1.0.0`,
      env: { GOPROXY: await goProxy() },
    }),
  ],
]) {
  test.skipIf(lacks(program, "python3"))(`${program}: each adds a package`, async () => {
    const { files, line, env } = await project();
    const { checkout, ada, bo, sh, as } = await scene(files, lock, {
      ...tools,
      POETRY_VIRTUALENVS_CREATE: "false",
      ...env,
    });
    for (const [session, place, name] of [
      [ada, "first", "left"],
      [bo, "last", "right"],
    ]) {
      await session.edit(manifest, place, `${place}\n${line(name)}`);
      await as(session, lock);
    }
    await as(bo, "agents commit -m Bo");
    const committed = await checkout.git("show", `HEAD:${lockfile}`);
    expect([committed.includes("left"), committed.includes("right")]).toEqual([false, true]);
    await sh(`agents run --head -- ${verify}`);
  });
}

test.each([
  ["Gemfile.lock", "cannot run its package manager"],
  ["Cargo.lock", "cargo is not on PATH"],
])("%s cannot be made here, so a commit of part of it declines and names the other author", async (lockfile, cause) => {
  const { checkout, ada, bo } = await scene({ [lockfile]: "one\ntwo\nthree\n" }, "true");
  await ada.edit(lockfile, "one", "ada");
  await bo.edit(lockfile, "three", "bo");
  const { code, stderr } = await ada.agents("commit", "-m", "Ada");
  expect([code, stderr]).toEqual([1, expect.stringMatching(`${cause}[^]*${bo.name}`)]);
  expect(await checkout.git("log", "--format=%s")).not.toContain("Ada");
});
