import { describe, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Checkout, checkoutOn } from "./support/checkout.ts";
import { addHook, succeed, twoSessions } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";
import { Running } from "./support/running.ts";
import { lacks, toolsOn } from "./support/tools.ts";

const machine = new Machine().withAgents();
const env = toolsOn(machine);

function run(folder, name, script, more = {}) {
  return folder.run(["agents", "run", name, "--", "sh", "-ec", script], { env: { ...env, ...more } });
}

async function output(folder, name, script, more = {}) {
  const { code, stdout, stderr } = await run(folder, name, script, more);
  if (code !== 0) throw new Error(`exited with ${code}: ${stdout}${stderr}`);
  return stdout.trim().replaceAll("\n", " ");
}

async function scene(ignored = {}, files = {}) {
  const ignore = "node_modules\n.env\n*.o\n*local*\ndist\n";
  const checkout = await checkoutOn(machine, { files: { ".gitignore": ignore, "src/a.ts": "a\n", ...files } });
  checkout.write(ignored);
  const [ada, bo] = await checkout.sessions(2);
  await ada.write("ada.txt");
  return { checkout, ada, bo };
}

const PACKAGE = { "node_modules/left/package.json": '{"version":"1"}', "node_modules/left/index.js": "one\n" };

describe("dependencies", () => {
  test("what a run generates lasts for its author, what it deletes is back, and the checkout is untouched", async () => {
    const { checkout, ada } = await scene({ ...PACKAGE, "node_modules/left/other.js": "other\n" });
    const before = checkout.snapshot();
    const generate =
      "cd node_modules; echo ada > left/index.js; mkdir .prisma; echo ada > .prisma/client; rm left/other.js";
    await output(checkout, ada.name, generate);
    expect(checkout.snapshot()).toEqual(before);

    const look = "cd node_modules; cat left/index.js left/other.js .prisma/client";
    checkout.write({ "node_modules/.prisma/client": "bo\n", "node_modules/left/index.js": "bo\n" });
    expect(await output(checkout, ada.name, look)).toBe("ada other ada");
    expect(await output(checkout, "--head", look)).toBe("bo other bo");
    checkout.write({ "node_modules/left/other.js": "patched\n" });
    expect(await output(checkout, ada.name, look)).toBe("ada patched ada");

    rmSync(checkout.at("node_modules"), { recursive: true });
    checkout.write({ "node_modules/left/package.json": '{"version":"2"}', "node_modules/left/index.js": "two\n" });
    expect(await output(checkout, ada.name, "cd node_modules; ls left; cat left/index.js .prisma/client")).toBe(
      "index.js package.json two ada",
    );
  });

  test("a tree that passes to other authors keeps nothing that was built in it", async () => {
    const { checkout, ada } = await scene(PACKAGE);
    const build =
      "mkdir dist node_modules/.cache; touch a.o node_modules/left/new; echo ada > node_modules/left/index.js; pwd";
    const root = await output(checkout, ada.name, build);
    rmSync(join(root, "../../key"));
    expect(
      await output(checkout, "--head", "pwd; ls . node_modules/left; ls -A node_modules; cat node_modules/*/*.js"),
    ).toBe(`${root} .: node_modules src  node_modules/left: index.js package.json left one`);
  });

  test("a copy that a kill cut short is made again, and what the author generated stays", async () => {
    const { checkout, ada } = await scene(PACKAGE);
    const root = await output(checkout, ada.name, "echo ada > node_modules/.made; pwd");
    writeFileSync(join(root, "../.unfinished"), "");
    writeFileSync(join(root, "node_modules/left/index.js"), "o");
    writeFileSync(join(root, ".git/index.lock"), "");
    expect(await output(checkout, ada.name, "cat node_modules/left/index.js node_modules/.made")).toBe("one ada");
  });

  test("a write that fails for want of room leaves a tree that the next run mends", async () => {
    const { checkout } = await scene({ ...PACKAGE, "node_modules/left/large": "x".repeat(3_000_000) });
    const script = "trap '' XFSZ; ulimit -f 1000; agents run --head -- echo ran";
    expect(await checkout.run(["sh", "-c", script], { env })).toMatchObject({ code: 1, stdout: "" });
    expect(await output(checkout, "--head", "wc -c < node_modules/left/large")).toBe("3000000");
  });
});

describe("ignored files", () => {
  test("are there, except one that may have been built from a peer's changes", async () => {
    const old = { "src/old.o": "", "src/old-local.o": "", "dist/app.js": "", "dist/kept/a": "" };
    const { checkout, ada, bo } = await scene(old, {
      ".worktreeinclude": "\uFEFFnamed.o\r\n# Wanted\r\ndist/kept/\r\n",
    });
    utimesSync(checkout.at("src/old.o"), 1000, 1000);
    await bo.edit("src/a.ts", "a", "b");
    await Bun.sleep(20);
    checkout.write({ "src/new.o": "", "src/named.o": "" });
    await Bun.sleep(20);
    await bo.edit("src/a.ts", "b", "c");
    const { stdout, stderr } = await run(
      checkout,
      ada.name,
      "echo src/*.o dist/*; test src/old.o -ot src/a.ts; exit 3",
    );
    expect(stdout).toBe("src/named.o src/old-local.o src/old.o dist/kept\n");
    expect(stderr).toContain('"src/new.o"');
    const both = await checkout.run(["agents", "run", ada.name, bo.name, "--", "ls", "src/new.o"], { env });
    expect(both.code).toBe(0);
  });

  test("a copy of .env is gone when the command ends, also after a kill, and a tree goes with its checkout", async () => {
    const { checkout } = await scene({ ".env": "KEY=1\n" });
    const root = await output(checkout, "--head", "grep -q KEY .env; pwd");
    expect(existsSync(join(root, ".env"))).toBeFalse();
    await run(
      checkout,
      "--head",
      'rm "$PWD/../../command" 2>/dev/null || { sleep 0.2; rm "$PWD/../../command"; }; kill -KILL $PPID',
    );
    expect(existsSync(join(root, ".env"))).toBeTrue();
    const other = await checkoutOn(machine);
    await output(other, "--head", "true");
    expect([existsSync(root), existsSync(join(root, ".env"))]).toEqual([true, false]);
    rmSync(checkout.path, { recursive: true });
    await output(other, "--head", "true");
    expect(existsSync(root)).toBeFalse();
  });
});

describe("the surroundings", () => {
  test("variables lead to the tree, which has ten ports of its own and no hidden folder above it", async () => {
    const { checkout, ada } = await scene();
    const alias = join(machine.root, "alias");
    symlinkSync(checkout.path, alias);
    const variables = {
      OUT: checkout.at("out"),
      FLAGS: `-I${checkout.path}/src --x=${checkout.path}2`,
      LINKED: `${alias}/src`,
    };
    const root = await output(checkout, ada.name, "pwd");
    expect(await output(checkout, ada.name, 'echo "$OUT" "$FLAGS" "$LINKED"', variables)).toBe(
      `${root}/out -I${root}/src --x=${checkout.path}2 ${root}/src`,
    );
    const port = async (name) => Number(await output(checkout, name, "echo $ABREAST_PORT"));
    const [first, other, again] = [await port(ada.name), await port("--head"), await port(ada.name)];
    expect([again, Math.abs(first - other) >= 10]).toEqual([first, true]);

    const hidden = { XDG_CACHE_HOME: join(machine.root, ".cache") };
    expect(await output(checkout, "--head", "pwd", hidden)).not.toContain("/.");
    await checkout.run(["agents", "deinit"], { env: { ...env, ...hidden } });
  });

  test("a server that was started in the checkout is named before the command starts", async () => {
    const { checkout } = await scene();
    const serve = 'console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() }).port + ".")';
    await using server = new Running(checkout, ["bun", "-e", serve], { env });
    await server.shows(".");
    const { stderr } = await run(checkout, "--head", "echo started >&2");
    expect(stderr).toMatch(new RegExp(`port ${Number.parseInt(server.output, 10)}\\b[^]*started`));
  });

  test("a session's name includes its branch, a branch has a name too, and --new leaves it out", async () => {
    const { checkout, ada, bo } = await scene();
    expect((await ada.agents("commit", "--branch", "first", "-m", "First")).code).toBe(0);
    await ada.write("next.txt");
    await bo.write("package-lock.json", "{}\n");
    expect(await output(checkout, ada.name, "ls")).toBe("ada.txt next.txt src");
    expect(await output(checkout, "first", "ls")).toBe("ada.txt src");
    const { stdout, stderr } = await checkout.run(
      ["agents", "run", ada.name, "--new", "--", "ls", "ada.txt", "next.txt"],
      { env },
    );
    expect(stdout).toBe("next.txt\n");
    expect(stderr).toContain(`where ${bo.label} changed "package-lock.json"`);
    expect(stderr).toContain(`agents run ${ada.name} refs/heads/first -- ls ada.txt next.txt`);
  });

  test("a failure names whose changes were left out, and the command that has them", async () => {
    const { ada, bo } = await scene();
    await bo.write("helper.sh", "echo helped\n");
    const failed = await run(ada.folder, "me", "sh helper.sh", ada.shellEnv);
    expect(failed.stderr).toMatch(new RegExp(`${bo.label}.*"helper.sh"[^]*agents run me ${bo.name} --`));
    const both = await ada.folder.run(["agents", "run", "me", bo.name, "--", "sh", "helper.sh"], {
      env: { ...env, ...ada.shellEnv },
    });
    expect(both).toMatchObject({ code: 0, stdout: "helped\n" });
  });
});

describe("git hooks", () => {
  const commit = (session, more = {}) =>
    session.folder.run(["agents", "commit", "-m", "Ada"], { env: { ...env, ...session.shellEnv, ...more } });

  test("their tags and notes reach the repository, and only one that judges the files gets a tree", async () => {
    const { checkout, ada } = await scene();
    const XDG_CACHE_HOME = join(machine.root, "unused");
    addHook(checkout, "commit-msg", 'git diff --cached --name-only >> "$1"');
    addHook(checkout, "post-commit", "git tag -f after; git notes add -m noted");
    expect(await commit(ada, { XDG_CACHE_HOME })).toMatchObject({ code: 0 });
    expect(await checkout.git("log", "-1", "--format=%B%N", "after")).toBe("Ada\nada.txt\nnoted\n\n");
    expect(existsSync(join(XDG_CACHE_HOME, "abreast/trees"))).toBeFalse();

    addHook(
      checkout,
      "pre-commit",
      "git tag -m Checked before; git notes --ref checks add -m passed; git tag -d after; exit 1",
    );
    await ada.write("more.txt");
    expect((await commit(ada)).code).toBe(1);
    expect(await checkout.git("tag", "-n")).toMatch(/^before +Checked\n$/);
    expect(await checkout.git("notes", "--ref", "checks", "show")).toBe("passed\n");
    await checkout.git("fsck");
  });

  test("Husky's script for a hook runs though nobody has committed it, and one that is absent needs no tree", async () => {
    const { checkout, ada } = await scene({}, { ".husky/commit-msg": "true\n" });
    await checkout.must(["husky"], { env });
    expect(await commit(ada)).toMatchObject({ code: 0, stderr: "" });
    checkout.write({ ".husky/pre-commit": "echo refused; exit 1\n" });
    await ada.write("more.txt");
    expect(await commit(ada)).toMatchObject({ code: 1, stderr: expect.stringContaining("refused") });
  });

  test.skipIf(lacks("lefthook"))("a check that an ignored lefthook-local.yml turns on stops the commit", async () => {
    const local = "pre-commit:\n  commands:\n    check:\n      run: '! grep -r broken src'\n";
    const { checkout, ada, bo } = await scene({ "lefthook-local.yml": local }, { "lefthook.yml": "colors: false\n" });
    await checkout.must(["lefthook", "install"], { env });
    await bo.edit("src/a.ts", "a", "broken");
    expect(await commit(bo)).toMatchObject({ code: 1, stderr: expect.stringContaining("src/a.ts:broken") });
    expect(await commit(ada)).toMatchObject({ code: 0 });
    expect(checkout.read("src/a.ts")).toBe("broken\n");
  });

  test.skipIf(lacks("pre-commit"))(
    "the pre-commit framework judges one author's files, and never hides a peer's",
    async () => {
      const hook = (stage, entry) =>
        `  - { id: ${stage}, name: ${stage}, language: system, entry: "${entry}", stages: [${stage}], always_run: true, pass_filenames: false }\n`;
      const seesPeer = "grep -q broken src/a.ts";
      const config = `repos:\n- repo: local\n  hooks:\n${hook("pre-commit", "sh -c '! grep -r broken src'")}${hook("commit-msg", seesPeer)}`;
      const { checkout, ada, bo } = await scene({}, { ".pre-commit-config.yaml": config });
      await checkout.must(["pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg"], { env });
      await bo.edit("src/a.ts", "a", "broken");
      expect(await commit(bo)).toMatchObject({ code: 1, stderr: expect.stringContaining("src/a.ts:broken") });
      expect(await commit(ada)).toMatchObject({ code: 0, stderr: expect.stringMatching(/commit-msg\.+Passed/) });
    },
  );

  test.skipIf(lacks("git-lfs"))("Git LFS needs no tree to commit, and a tree has its files", async () => {
    const checkout = await checkoutOn(machine);
    const sh = (script) => checkout.must(["sh", "-ec", script], { env });
    await sh("git lfs install --local; git lfs track '*.bin'; echo old > old.bin; git add .; git commit -m Large");
    const ada = await checkout.newcomer({ env }).begin();
    await ada.write("new.bin", "new\n");
    expect(await commit(ada)).toMatchObject({ code: 0, stderr: expect.not.stringContaining("private tree") });
    expect(await sh("git show HEAD:new.bin")).toContain("oid sha256:");
    expect(await output(checkout, "--head", "cat old.bin new.bin; echo x > old.bin")).toBe("old new");
    expect(await output(checkout, "--head", "cat old.bin")).toBe("old");

    // With more than Git LFS's own lines in it, the hook runs in a tree, and still uploads.
    const remote = machine.folder();
    await remote.git("init", "--bare");
    await checkout.git("remote", "add", "origin", Bun.pathToFileURL(remote.path).href);
    await sh("git push --no-verify -u origin main; echo true >> .git/hooks/pre-push");
    await ada.write("pushed.bin", "pushed\n");
    await sh(`agents commit ${ada.name} --branch large -m Large; agents push large`);
    expect(Object.values(remote.snapshot())).toContainEqual(expect.stringMatching(/^\d+ pushed\n$/));
  });

  test("a sparse and partial clone stays one, and commits with its remote out of reach", async () => {
    const upstream = await machine.repository({ "src/a.ts": "a\n", "other/b.ts": "b\n", "third/c.ts": "c\n" });
    await upstream.commitAll();
    await upstream.git("config", "uploadpack.allowFilter", "true");
    const checkout = new Checkout(machine, machine.folder().path);
    await checkout.git("clone", "--filter=blob:none", "--sparse", Bun.pathToFileURL(upstream.path).href, ".");
    await checkout.git("sparse-checkout", "set", "src", "third");
    await checkout.init("claude-code");
    renameSync(upstream.path, `${upstream.path} away`);
    addHook(checkout, "pre-commit", "echo $(ls) $(git status --short)");
    const [ada] = await checkout.sessions(1);
    await ada.edit("src/a.ts", "a", "ada");
    expect(await commit(ada)).toMatchObject({ code: 0, stderr: expect.stringContaining("src third M src/a.ts\n") });
    expect(await checkout.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("other/b.ts\nsrc/a.ts\nthird/c.ts\n");
    await checkout.git("sparse-checkout", "set", "src");
    expect(await run(checkout, ada.name, "ls; cat src/a.ts")).toEqual({ code: 0, stdout: "src\nada\n", stderr: "" });
  });
});

test("a link into the checkout leads to the tree's files, one out of it still arrives, and neither is committed so", async () => {
  const { checkout, ada, bo } = await twoSessions(machine, { files: { "lib/code": "sound\n" } });
  const beside = machine.folder({ data: "beside\n" });
  symlinkSync(checkout.at("lib"), checkout.at("inside"));
  symlinkSync(relative(checkout.path, beside.path), checkout.at("outside"));
  await checkout.commitAll();
  await bo.write("lib/code", "broken\n");
  await ada.write("ada.txt");
  const run = await ada.agents("run", "--", "cat", "inside/code", "outside/data");
  expect(run).toMatchObject({ stdout: "sound\nbeside\n", stderr: expect.not.stringContaining("changed") });
  expect((await ada.agents("run", "--", "sh", "-c", `cat '${checkout.at("lib/code")}'`)).stderr).toContain(
    "is in the checkout",
  );

  addHook(checkout, "pre-commit", "grep -q sound inside/code && git add -A && git diff --exit-code");
  await succeed(ada, "agents commit -m Ada");
  expect(await checkout.git("show", "--format=", "--name-only")).toBe("ada.txt\n");
});

test("a path in .env leads to the tree", async () => {
  const { checkout, ada } = await twoSessions(machine, { files: { ".gitignore": ".env\n*.db\n" } });
  checkout.write({ ".env": `DB="${checkout.at("dev.db")}"\n`, "dev.db": "rows\n" });
  const { stdout } = await ada.agents("run", "--", "sh", "-c", '. ./.env; echo more >> "$DB"; cat "$DB"');
  expect([stdout, checkout.read("dev.db")]).toEqual(["rows\nmore\n", "rows\n"]);
});
