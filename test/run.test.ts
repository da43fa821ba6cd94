import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { Running } from "./support/running.ts";

const machine = new Machine().withAgents();
const env = { PATH: `${machine.bin}:${process.env.PATH}`, XDG_CACHE_HOME: join(machine.root, "cache") };

/** A script in the private tree: a session's own, or with a folder, HEAD's. */
function run(caller, script, { names = caller.folder ? [] : ["--head"], stdin = "" } = {}) {
  const command = ["agents", "run", ...names, "--", "sh", "-c", script];
  return (caller.folder ?? caller).run(command, { env: { ...caller.shellEnv, ...env }, stdin });
}

async function output(caller, script, options?) {
  const { code, stdout, stderr } = await run(caller, script, options);
  if (code !== 0) throw new Error(`exited with ${code}: ${stdout}${stderr}`);
  return stdout.trimEnd();
}

function start(checkout, script, terminal?) {
  return new Running(checkout, ["agents", "run", "--head", "--", "sh", "-c", script], { env, terminal });
}

const UNSHARE = ["unshare", ...(process.getuid() === 0 ? [] : ["--map-current-user", "--keep-caps"]), "--mount"];
const canMount = Bun.which("unshare") !== null && Bun.spawnSync([...UNSHARE, "true"]).success;

describe("whose changes", () => {
  async function scene() {
    const files = { ".gitignore": "dist/\n", "list.txt": "one\ntwo\nthree\n", "old.txt": "old\n" };
    const checkout = await checkoutOn(machine, { files });
    const [ada, bo] = await checkout.sessions(2);
    await ada.edit("list.txt", "one", "ada");
    await ada.write("new/ada.txt", "new\n");
    await bo.edit("list.txt", "three", "bo");
    await bo.shell("rm old.txt");
    checkout.write({ "person.txt": "" });
    return { checkout, ada, bo };
  }
  const LOOK = "echo $(cat list.txt) $(ls)";

  test("a session's own by default, down to the line, or those of the names given", async () => {
    const { checkout, ada, bo } = await scene();
    const before = checkout.snapshot();
    expect(await output(ada, LOOK)).toBe("ada two three list.txt new old.txt");
    expect(await output(ada, "git status --short")).toBe(" M list.txt\n?? new/ada.txt");
    expect(await output(bo, LOOK)).toBe("one two bo list.txt");
    expect(await output(bo, LOOK, { names: ["me", ada.name] })).toBe("ada two bo list.txt new");
    expect(await output(checkout, LOOK, { names: ["person"] })).toBe("one two three list.txt old.txt person.txt");
    expect(await output(ada, LOOK, { names: ["--head"] })).toBe("one two three list.txt old.txt");
    expect(checkout.snapshot()).toEqual(before);
  });

  test("follows further edits and their undoing, and shares no build with another author", async () => {
    const { ada, bo } = await scene();
    await output(ada, "mkdir dist");
    await ada.edit("list.txt", "ada", "again");
    await ada.shell("chmod +x new/ada.txt");
    expect(await output(ada, `test -x new/ada.txt && ${LOOK}`)).toBe("again two three dist list.txt new old.txt");
    expect(await output(bo, "ls")).toBe("list.txt");
    await ada.agents("discard", "--", "list.txt", "new");
    expect(await output(ada, LOOK)).toBe("one two three dist list.txt old.txt");
  });

  test("takes in what the same command line has just written", async () => {
    const { ada } = await scene();
    const line = `echo more >> new/ada.txt && XDG_CACHE_HOME=${env.XDG_CACHE_HOME} agents run -- cat new/ada.txt`;
    expect((await ada.shell(line)).result.stdout).toBe("new\nmore\n");
  });

  test("an unknown name or no name from a person runs nothing, and a change that needs another's runs with it", async () => {
    const { checkout, ada, bo } = await scene();
    await bo.edit("new/ada.txt", "new\n", "new\nbo\n");
    for (const [caller, names, message] of [
      [ada, ["nobody"], "No session is called"],
      [ada, ["list.txt"], "No session is called"],
      [checkout, [], "--head"],
    ]) {
      const { code, stdout, stderr } = await run(caller, "echo ran", { names });
      expect([code > 0, stdout, stderr]).toEqual([true, "", expect.stringContaining(message)]);
    }
    const stderr = expect.stringContaining(`includes the changes of ${ada.label}`);
    expect(await run(bo, "cat new/ada.txt list.txt")).toEqual({ code: 0, stdout: "new\nbo\none\ntwo\nbo\n", stderr });
  });

  test.skipIf(!canMount)("with .git and the home read-only, as in Codex's sandbox", async () => {
    const { checkout, ada } = await scene();
    checkout.write({ ".git/info/exclude": "node_modules\n", "node_modules/left/index.js": "left\n" });
    const readOnly = (path) => `mount --bind ${path} ${path} && mount -o remount,bind,ro ${path}`;
    const inside = `git commit -qam Work && cat node_modules/left/index.js && ${LOOK}`;
    const script = `${readOnly(".git")} && ${readOnly('"$XDG_CACHE_HOME"')} && agents run -- sh -c '${inside}'`;
    const sandboxEnv = { ...ada.shellEnv, ...env, XDG_CACHE_HOME: join(machine.root, "read-only") };
    mkdirSync(sandboxEnv.XDG_CACHE_HOME);
    try {
      const stdout = await checkout.must([...UNSHARE, "sh", "-c", script], { env: sandboxEnv });
      expect(stdout).toBe("left\nada two three list.txt new node_modules old.txt\n");
    } finally {
      await checkout.agents("deinit");
    }
  });
});

describe("the command", () => {
  test("runs in the same subfolder, with its arguments, input, output and exit code", async () => {
    const checkout = await checkoutOn(machine);
    checkout.write({ "src/a.ts": "uncommitted\n" });
    const first = await run(checkout.cd("src"), "cat a.ts -; echo oops >&2; exit 42", { stdin: "typed\n" });
    expect(first).toEqual({
      code: 42,
      stdout: "a\ntyped\n",
      stderr: expect.stringMatching(/^Preparing.*\n.*oops\n.*left out.*person.*\n$/s),
    });
    const words = ["a b", "", "--help", "--", "$HOME", "--session"];
    const second = await checkout.run(["agents", "run", "--head", "--", "printf", "[%s]", ...words], { env });
    expect(second).toEqual({ code: 0, stdout: words.map((word) => `[${word}]`).join(""), stderr: "" });
  });

  test("is checked before anything runs", async () => {
    const checkout = await checkoutOn(machine);
    for (const [args, code, message] of [
      [["npm", "test"], 2, "goes after --"],
      [["--head", "--"], 2, "goes after --"],
      [["person", "--head", "--", "true"], 2, "takes no name"],
      [["--head", "--", "no-such-program"], 127, "Command not found"],
      [["--head", "--", "cat README.md"], 127, "sh -c"],
      [["--head", "--", "agents", "status"], 1, "This is a private tree"],
      [["--head", "--", "./README.md"], 126, "not executable"],
    ]) {
      const result = await checkout.run(["agents", "run", ...args], { env });
      expect(result).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
    }
  });

  test("is told that an absolute path leads out of the private tree", async () => {
    const checkout = await checkoutOn(machine);
    const { stderr } = await checkout.run(["agents", "run", "--head", "--", "cat", checkout.at("src/a.ts")], { env });
    expect(stderr).toContain("is in the checkout, with everyone's changes");
  });

  test.each(["TERM", "INT", "HUP"])("gets SIG%s, and may finish", async (signal) => {
    await using running = start(
      await checkoutOn(machine),
      `trap 'echo cleaned; exit 7' ${signal}; echo ready; while :; do sleep 0.05; done`,
    );
    await running.shows("ready");
    running.child.kill(`SIG${signal}`);
    await running.shows("cleaned");
    expect(await running.child.exited).toBe(7);
  });

  test("that a signal ends gives a shell's code", async () => {
    expect((await run(await checkoutOn(machine), "kill -TERM $$")).code).toBe(143);
  });

  test("has the terminal, and gets one signal for Ctrl-C", async () => {
    const script = `trap 'n=$((n+1))' INT; test -t 0 -a -t 1 && stty size; until [ "$n" ]; do sleep 0.05; done; sleep 0.3; echo "got $n"`;
    await using running = start(await checkoutOn(machine), script, { cols: 91, rows: 17 });
    await running.shows("17 91");
    running.child.terminal.write("\x03");
    await running.shows("got 1");
    expect(await running.child.exited).toBe(0);
  });
});

describe("the tree", () => {
  test("follows HEAD by difference, and keeps what was built", async () => {
    const checkout = await checkoutOn(machine);
    const root = await output(checkout, "mkdir dist; echo built > dist/out; touch -t 200101010000 src/b.ts; pwd");
    expect(root.startsWith(checkout.path)).toBeFalse();
    const stamp = await output(checkout, "ls -il src/b.ts");
    await checkout.git("rm", "-r", "--quiet", "docs");
    checkout.write({ "src/a.ts": "second\n", "bin/tool": "echo tool\n" });
    chmodSync(checkout.at("bin/tool"), 0o755);
    symlinkSync("src/a.ts", checkout.at("link"));
    await checkout.commitAll();
    const script = "test ! -e docs && bin/tool && cat link dist/out && ls -il src/b.ts && git status --short";
    expect(await output(checkout, script)).toBe(`tool\nsecond\nbuilt\n${stamp}`);
  });

  test("says which sources the command changed, and puts them back", async () => {
    const checkout = await checkoutOn(machine);
    const { stderr } = await run(
      checkout,
      "echo x > src/a.ts; rm src/b.ts; touch new.ts out.log; git commit -qam Hide",
    );
    expect(stderr).toContain('changed "new.ts", "src/a.ts", "src/b.ts" in the private tree, not in the checkout');
    expect(await run(checkout, "cat src/a.ts src/b.ts; test ! -e new.ts")).toEqual({
      code: 0,
      stdout: "a\nb\n",
      stderr: "",
    });
  });

  test.each(["--assume-unchanged", "--skip-worktree"])("sees a change that was hidden with %s", async (flag) => {
    const checkout = await checkoutOn(machine);
    const { stderr } = await run(checkout, `git update-index ${flag} src/a.ts; echo x > src/a.ts`);
    expect(stderr).toContain('changed "src/a.ts" in the private tree');
    expect(await output(checkout, "cat src/a.ts")).toBe("a");
  });

  test("is searched only once for a run that follows another", async () => {
    const checkout = await checkoutOn(machine);
    const [ada] = await checkout.sessions(1);
    for (const round of [1, 2, 3]) {
      await ada.write("src/a.ts", `round ${round}\n`);
      const GIT_TRACE = join(machine.root, crypto.randomUUID());
      const { stdout } = await checkout.run(["agents", "run", ada.name, "--", "cat", "src/a.ts"], {
        env: { ...env, GIT_TRACE },
      });
      expect(stdout).toBe(`round ${round}\n`);
      // The other is the checkout's.
      if (round > 1) expect((await Bun.file(GIT_TRACE).text()).match(/git status/g)).toHaveLength(2);
    }
  });

  test("lets nothing reach the checkout's files, branches, stash or dependencies", async () => {
    const checkout = await checkoutOn(machine);
    checkout.write({ ".git/info/exclude": "node_modules\n.env\n", "src/a.ts": "stashed\n" });
    await checkout.git("stash");
    await checkout.git("branch", "other");
    checkout.write({ "src/b.ts": "work\n", "node_modules/left/index.js": "left\n", ".env": "KEY=1\n" });
    const state = async () => [
      checkout.snapshot(),
      await checkout.git("for-each-ref"),
      await checkout.git("stash", "list"),
      await checkout.git("config", "--list", "--local"),
      await checkout.git("status", "--short"),
    ];
    const before = await state();
    for (const script of [
      "echo x > src/a.ts; git stash; git stash clear; git branch -D other; git commit --allow-empty -m x; git tag t",
      "git switch -c new; git config user.name X; git reflog expire --expire=now --all; git gc --prune=now",
      "echo KEY=2 >> .env; rm -r node_modules/left/*; git clean -fdx",
      'rm -rf "$PWD"',
    ]) {
      await output(checkout, `set -e; ${script}`);
      const looks = "git log -1 --format=%s; git branch --show-current; cat src/a.ts .env node_modules/left/index.js";
      expect(await output(checkout, looks)).toBe("Work\nmain\na\nKEY=1\nleft");
    }
    expect(await state()).toEqual(before);
    await checkout.git("fsck");
  });

  test("is not shared with a second run, nor with a command that outlived its run", async () => {
    const checkout = await checkoutOn(machine);
    const done = join(machine.folder().path, "done");
    await using first = start(checkout, `echo "in $PWD."; until [ -e "${done}" ]; do sleep 0.05; done; echo over`);
    await first.until(() => /in .*\.\n/.test(first.output));
    try {
      expect(first.output).not.toContain(`in ${await output(checkout, "pwd")}.`);
      first.child.kill("SIGKILL");
      await first.child.exited;
      // The other tree is taken too, so that the first would be next in line.
      await using second = start(checkout, `echo "in $PWD."; until [ -e "${done}" ]; do sleep 0.05; done`);
      await second.shows("in /");
      expect(first.output).not.toContain(`in ${await output(checkout, "pwd")}.`);
    } finally {
      await Bun.write(done, "");
    }
    await first.shows("over");
  });

  test("expires, and goes with deinit", async () => {
    const [old, recent] = [await checkoutOn(machine), await checkoutOn(machine)];
    const [oldRoot, recentRoot] = [await output(old, "pwd"), await output(recent, "pwd")];
    utimesSync(join(dirname(oldRoot), "../lock"), 0, 0);
    await recent.newcomer({ env }).start();
    expect([existsSync(oldRoot), existsSync(recentRoot)]).toEqual([false, true]);
    await recent.run(["agents", "deinit"], { env });
    expect(existsSync(recentRoot)).toBeFalse();
  });

  test("names the ignored folders that it lacks when the command fails", async () => {
    const checkout = await checkoutOn(machine);
    checkout.write({ "src/dist/index.js": "" });
    expect((await run(checkout, "cat src/dist/index.js")).stderr).toContain('lacks the ignored "src/dist/"');
    expect((await run(checkout, "mkdir src/dist; false")).stderr).toBe("");
  });

  test("has a submodule at the commit that HEAD records, or that the author has staged", async () => {
    const library = await machine.repository({ "lib.ts": "committed\n" });
    await library.commitAll();
    const checkout = await checkoutOn(machine);
    await checkout.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib");
    await checkout.commitAll();
    checkout.write({ "vendor/lib/lib.ts": "uncommitted\n" });
    expect(await output(checkout, "cat vendor/lib/lib.ts; git status --short")).toBe("committed");
    await checkout.cd("vendor/lib").commitAll();
    await checkout.git("add", "vendor/lib");
    const bumped = await run(checkout, "cat vendor/lib/lib.ts", { names: ["person"] });
    expect(bumped).toEqual({ code: 0, stdout: "uncommitted\n", stderr: expect.not.stringContaining("changed") });
  });

  test("has .env files and what run.link names, and no ignored file that is newer than a change that it leaves out", async () => {
    const checkout = await checkoutOn(machine, { settings: { run: { link: ["dist/models", "*.pem"] } } });
    checkout.write({ ".git/info/exclude": ".env*\n*.pem\n", "dist/models/m": "model\n", "dist/bundle.js": "" });
    checkout.write({ ".env": "one\n", "src/.env.local": "two\n", "docs/key.pem": "key\n", "old.log": "" });
    const script = "test ! -e old.log && cat .env src/.env.local docs/key.pem dist/models/m";
    const root = await output(checkout, "pwd");
    expect(await output(checkout, script)).toBe("one\ntwo\nkey\nmodel");
    expect(readdirSync(join(root, "dist"))).toEqual(["models"]);
    checkout.write({ ".env": "new\n" });
    expect(await output(checkout, "cat .env")).toBe("new");
  });
});
