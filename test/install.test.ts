import { describe, expect, test } from "bun:test";
import { chmodSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Folder, Machine, PACKAGE_ROOT } from "./support/machine.ts";

const CLAUDE = ".claude/settings.local.json";

/** A project whose Bun settings would break either executable, or show in its output, if it heeded them. */
const BUN_PROJECT = {
  "package.json": "{}",
  "bunfig.toml": 'preload = ["./preload.ts"]\n[define]\n"process.argv" = "[]"\n',
  "preload.ts": 'require("node:fs").writeFileSync("preloaded", "");',
  ".env": "ABREAST_OFF=1\nABREAST_RITUAL=nonsense\n",
};

function prompt(repo: Folder): string {
  return JSON.stringify({ hook_event_name: "UserPromptSubmit", prompt: "Hello", session_id: "ada", cwd: repo.path });
}

describe("the package", () => {
  const workshop = new Machine();

  /** Only the download inherits the environment, for its registry, proxy and certificates. */
  function packageManagerEnv(machine: Machine): Record<string, string | undefined> {
    return {
      ...process.env,
      HOME: machine.home,
      BUN_INSTALL: join(machine.home, ".bun"),
      BUN_INSTALL_CACHE_DIR: join(workshop.root, "cache"),
    };
  }

  async function gitUrl(): Promise<string> {
    const copy = workshop.packageCopy();
    await copy.git("init", "--quiet");
    await copy.commitAll();
    return `git+${Bun.pathToFileURL(copy.path)}`;
  }

  async function tarball(): Promise<string> {
    const file = workshop.folder().at("abreast.tgz");
    await workshop.folder().must(["bun", "pm", "pack", "--cwd", PACKAGE_ROOT, "--filename", file]);
    return file;
  }

  describe.each([
    ["a git URL", gitUrl],
    ["a tarball", tarball],
  ])("from %s", (_, source) => {
    const machine = new Machine();

    test.each([
      ["globally", ["--global"], "agents"],
      ["into the project", [], "bunx --no-install agents"],
    ])("installed %s, gives a working CLI and hook", async (_, flags, cli) => {
      const repo = await machine.repository(BUN_PROJECT);
      await repo.must(["bun", "add", ...flags, await source()], { env: packageManagerEnv(machine) });
      const env = flags.length > 0 ? { PATH: `${machine.bin}:${machine.home}/.bun/bin` } : {};

      const init = await repo.run([...cli.split(" "), "init", "claude-code"], { env });
      expect(init).toMatchObject({ code: 0, stderr: "[info] Compiling the hook, which takes a few seconds, once.\n" });
      const approved = JSON.parse(repo.read(CLAUDE)).permissions.allow;
      expect(approved).toEqual(expect.arrayContaining(["Bash(agents status *)", `Bash(${cli} status *)`]));

      const told = await repo.must(["sh", "-c", repo.wiredCommand(CLAUDE)], { stdin: prompt(repo) });
      expect(told).toContain(`${cli} status`);
      expect(await repo.must(["bunx", "--no-install", "agents", "status"], { env })).toStartWith("┌─");
      expect(await repo.must([...cli.split(" "), "doctor"], { env })).toContain("All is well.");
      expect(repo.has("preloaded")).toBe(false);
      rmSync(machine.hook);
    });
  });

  test("runs through bunx in its own checkout", async () => {
    const { version } = await Bun.file(join(PACKAGE_ROOT, "package.json")).json();
    const command = ["sh", "-c", 'cd "$0" && bunx --no-install agents --version', PACKAGE_ROOT];
    expect(await workshop.folder().must(command)).toBe(`${version}\n`);
  });
});

describe("the hook binary", () => {
  const [machine, other] = [new Machine(), new Machine()];

  /** The CLI of a copy of the package that calls itself this version. */
  function release(version: string, change = ""): string {
    const copy = machine.packageCopy();
    symlinkSync(join(PACKAGE_ROOT, "node_modules"), copy.at("node_modules"));
    copy.edit("package.json", /"version": ".*?"/, `"version": "${version}"`);
    copy.edit("packages/engine/src/errors.ts", /$/, change);
    return copy.at("apps/cli/bin/agents.ts");
  }

  async function init(cli: string): Promise<string> {
    return (await machine.repository()).must([cli, "init", "claude-code"]);
  }

  function installedVersion(): Promise<string> {
    return machine.folder().must([machine.hook, "--version"]);
  }

  test("is compiled once for a version, and again when the sources change", async () => {
    const cli = release("1.0.0");
    expect(await init(cli)).toContain("Hook: installed");
    const { ino } = statSync(machine.hook);
    expect(await init(cli)).toContain("Hook: up to date");
    expect(statSync(machine.hook).ino).toBe(ino);
    expect(await init(release("1.0.0", "// changed\n"))).toContain("Hook: updated");
  });

  test("works as bytecode too, which is what any other Bun or platform gets", async () => {
    const copy = other.packageCopy();
    symlinkSync(join(PACKAGE_ROOT, "node_modules"), copy.at("node_modules"));
    copy.edit("packages/install/src/compile.ts", /AOT_TESTED_ON = ".*"/, 'AOT_TESTED_ON = "none"');
    const cli = copy.at("apps/cli/bin/agents.ts");
    const repo = await other.repository({ ...BUN_PROJECT, "abreast.config.json": "{} // A comment" });
    await repo.must([cli, "init", "claude-code"]);
    // Only a build with bytecode holds the whole of Bun.
    expect(statSync(other.hook).size).toBeGreaterThan(statSync(process.execPath).size);
    const write = (session_id: string) => {
      const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "echo > a.ts" } };
      return repo.must([other.hook, "claude-code"], { stdin: JSON.stringify({ ...call, session_id, cwd: repo.path }) });
    };
    expect([await write("ada"), await write("bo")]).toEqual(["", expect.stringContaining('"deny"')]);
    expect(repo.has("preloaded")).toBe(false);
  });

  test("is never replaced by an older one, and hooks keep working through the upgrade", async () => {
    const [older, newer] = [release("1.9.0"), release("1.10.0")];
    const repo = await machine.repository();
    await repo.must([older, "init", "claude-code"]);
    let upgrading = true;
    const upgrade = Promise.all([init(release("1.9.1")), init(newer), init(older)]).finally(() => {
      upgrading = false;
    });
    while (upgrading) {
      const hook = await repo.run(["sh", "-c", repo.wiredCommand(CLAUDE)], { stdin: prompt(repo) });
      expect(hook).toMatchObject({ code: 0, stdout: expect.not.stringContaining("systemMessage"), stderr: "" });
    }
    await upgrade;
    expect(await init(older)).toContain("newer than this CLI");
    expect(await installedVersion()).toStartWith("abreast 1.10.0+");
    expect(readdirSync(dirname(machine.hook)).sort()).toEqual(["agent-hook", "agent-hook.version", "install.lock"]);
  });

  test("is repaired when it is cut short or may not run", async () => {
    const cli = release("2.0.0");
    await init(cli);
    truncateSync(machine.hook, Math.floor(statSync(machine.hook).size * 0.9));
    expect(await init(cli)).toContain("Hook: repaired");
    chmodSync(machine.hook, 0o644);
    expect(await init(cli)).toContain("Hook: repaired");
    expect(await installedVersion()).toStartWith("abreast 2.0.0+");
  });

  test("that compiles but does not run is blamed on Bun's version, and the working one stays", async () => {
    const cli = release("3.0.0", 'if (process.env.ABREAST_BUILD) process.kill(process.pid, "SIGKILL");\n');
    await init(release("2.0.0"));
    const result = await (await machine.repository()).run([cli, "init", "claude-code"]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`Bun's version, ${Bun.version}`) });
    expect(await installedVersion()).toStartWith("abreast 2.0.0+");
  });

  test("init says how to install a CLI that an agent could not reach, and is not fooled by another agents", async () => {
    const repo = await machine.repository({ "bin/agents": "#!/bin/sh\n" });
    chmodSync(repo.at("bin/agents"), 0o755);
    const env = { PATH: `${join(PACKAGE_ROOT, "node_modules/.bin")}:${repo.at("bin")}:${machine.bin}` };
    const result = await repo.run([join(PACKAGE_ROOT, "apps/cli/bin/agents.ts"), "init", "codex"], { env });
    expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("bun add -g") });
  });
});
