import { describe, expect, test } from "bun:test";
import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { type Folder, Machine } from "./support/machine.ts";

const CLAUDE = ".claude/settings.local.json";
const CURSOR = ".cursor/hooks.json";
const CODEX = ".codex/hooks.json";
const ALL = ["claude-code", "cursor", "codex"];

const machine = new Machine().withAgents();

const THEIR_CLAUDE = `{
  "permissions": {
    "allow": [
      "Bash(make *)",
      "Bash(agents status *)"
    ]
  },
  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "say done" }] }
    ],
    "PreCompact": []
  }
}
`;

/** Asks to write a file as a Claude Code session would, through the wired command and with no PATH. */
function requestWrite(folder: Folder, command: string, session: string, file: string, HOME = machine.home) {
  const call = { tool_name: "Write", tool_use_id: session, tool_input: { file_path: file } };
  const stdin = JSON.stringify({ hook_event_name: "PreToolUse", session_id: session, cwd: folder.path, ...call });
  return folder.run(["/bin/sh", "-c", command], { stdin, env: { PATH: "", HOME } });
}

describe("init", () => {
  test("wires the clients named, and says what is left to do", async () => {
    const repo = await machine.repository();
    const { code, stdout, stderr } = await repo.agents("init", ...ALL);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toContain(`Claude Code: wired (${CLAUDE})`);
    expect(stdout).toContain("trust the project and its new hooks");
    expect(JSON.parse(repo.read(CURSOR))).toMatchObject({ version: 1, hooks: { stop: [{ timeout: 20 }] } });
    expect(await repo.git("status", "--porcelain", "-uall")).toBe(`?? ${CODEX}\n?? ${CURSOR}\n`);
  });

  test("with none named wires those found, and otherwise says how to name one", async () => {
    const repo = await machine.repository();
    expect(await repo.agents("init")).toMatchObject({ code: 1, stderr: expect.stringContaining(ALL.join(", ")) });
    expect(repo.has(".git/abreast")).toBe(false);
    repo.write({ ".cursorrules": "" });
    await repo.init();
    expect([CLAUDE, CURSOR, CODEX].map((file) => repo.has(file))).toEqual([false, true, false]);
  });

  test("refuses an unknown client, and a folder that is no checkout", async () => {
    expect(await machine.folder().agents("init", "vim")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Unknown client "vim"/),
    });
    expect(await machine.folder().agents("init", "codex")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/not a git checkout/),
    });
  });

  test("changes nothing the second time, nor when several run at once", async () => {
    const repo = await machine.repository({ [CLAUDE]: THEIR_CLAUDE });
    const before = repo.snapshot();
    await Promise.all(ALL.map((client) => repo.init(client, "--git-hook")));
    const wired = repo.snapshot();
    expect(await repo.init(...ALL, "--git-hook")).toContain("Codex: already wired");
    expect(repo.snapshot()).toEqual(wired);
    await repo.agents("deinit");
    expect(repo.snapshot()).toEqual(before);
  });

  test("pre-approves only what an agent needs", async () => {
    const repo = await machine.repository();
    await repo.init("claude-code");
    const needed = ["status", "set-task", "lifecycle", "list", "who", "diff", "claim", "release", "send", "wait"];
    expect(JSON.parse(repo.read(CLAUDE)).permissions).toEqual({
      allow: needed.map((name) => `Bash(agents ${name} *)`),
    });
  });

  test("appends after others' hooks, in their indentation and line endings", async () => {
    const theirs = ["\uFEFF{", '\t"version": 1,', '\t"hooks": {', '\t\t"stop": [', '\t\t\t{"command": "lint"} // mine'];
    const repo = await machine.repository({ [CURSOR]: [...theirs, "\t\t]", "\t}", "}"].join("\r\n") });
    await repo.init("cursor");
    const command = `\t\t\t\t"command": ${JSON.stringify(repo.wiredCommand(CURSOR))},`;
    const ours = ["\t\t\t{", command, '\t\t\t\t"timeout": 20', "\t\t\t}", "\t\t],"];
    expect(repo.read(CURSOR)).toStartWith([...theirs, ...ours].join("\r\n").replace("} //", "}, //"));
    expect(repo.read(CURSOR)).not.toMatch(/[^\r]\n/);
  });

  test("warns of a liberty with JSON for which the client would ignore the file", async () => {
    const repo = await machine.repository({
      [CLAUDE]: "{\n  // mine\n}",
      [CURSOR]: "// mine\n{}",
      [CODEX]: "\uFEFF{}",
    });
    const { code, stderr } = await repo.agents("init", ...ALL);
    expect(code).toBe(0);
    expect(stderr.match(/\w+ ignores .*/g)).toEqual([
      `Code ignores ${CLAUDE}, because line 2 has a comment.`,
      `Codex ignores ${CODEX}, because line 1 has a byte order mark.`,
    ]);
  });

  test("writes through a link and keeps the mode", async () => {
    const repo = await machine.repository({ "dotfiles/claude.json": "{}\n" });
    chmodSync(repo.at("dotfiles/claude.json"), 0o600);
    mkdirSync(repo.at(".claude"));
    symlinkSync("../dotfiles/claude.json", repo.at(CLAUDE));
    await repo.init("claude-code");
    expect(lstatSync(repo.at(CLAUDE)).isSymbolicLink()).toBe(true);
    expect(statSync(repo.at(CLAUDE)).mode & 0o777).toBe(0o600);
    expect(repo.wiredCommand("dotfiles/claude.json")).toEndWith("claude-code");
  });

  test.each([
    ['{\n  "hooks": {\n    "Stop": [}\n}', "line 3: not valid JSON"],
    ['{\n  "hooks": []\n}', 'line 2: "hooks" must be an object'],
    ['{"hooks": {\n\n"Stop": null}}', 'line 3: "hooks.Stop" must be a list'],
    ["[]", "line 1: the whole file must be an object"],
    [Buffer.from("\uFEFF{}", "utf16le"), "is not UTF-8"],
  ])("leaves everything alone when one file is bad (%#)", async (content, complaint) => {
    const repo = await machine.repository({ [CODEX]: content });
    const before = repo.snapshot();
    expect(await repo.agents("init", ...ALL)).toMatchObject({ code: 1, stderr: expect.stringContaining(complaint) });
    expect(repo.snapshot()).toEqual(before);
    expect(repo.has(".git/abreast")).toBe(false);
  });

  test("leaves everything alone when one file cannot be written", async () => {
    const repo = await machine.repository({ [CODEX]: JSON.stringify({ note: "x".repeat(100_000) }) });
    await (await machine.repository()).init("codex");
    const before = repo.snapshot();
    const result = await repo.run(["sh", "-c", `trap "" XFSZ; ulimit -f 64; exec agents init ${ALL.join(" ")}`]);
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot write .*hooks.json.*Free some disk space/s),
    });
    expect(repo.snapshot()).toEqual(before);
    expect(repo.has(".git/abreast")).toBe(false);
  });

  test("replaces an entry of ours that has gone wrong, and keeps a timeout that the user chose", async () => {
    const repo = await machine.repository();
    await repo.init("claude-code");
    repo.edit(CLAUDE, '"timeout": 20', '"timeout": 7');
    const right = JSON.parse(repo.read(CLAUDE));
    repo.edit(CLAUDE, '"matcher": "*"', '"matcher": "Read"');
    await repo.init("claude-code");
    expect(JSON.parse(repo.read(CLAUDE))).toEqual(right);
  });

  test("from a linked worktree's subfolder, wires that worktree and the main one", async () => {
    const repo = await machine.repository({ "src/a.ts": "" });
    await repo.commitAll();
    const worktree = machine.folder();
    await repo.git("worktree", "add", "--detach", worktree.path);
    const before = [repo.snapshot(), worktree.snapshot()];
    await worktree.cd("src").init(...ALL);
    expect([CLAUDE, CURSOR, CODEX, ".git/abreast"].map((path) => repo.has(path))).toEqual([true, true, true, true]);
    expect([CLAUDE, CURSOR, CODEX, ".codex"].map((path) => worktree.has(path))).toEqual([false, true, false, true]);
    await repo.agents("deinit", "cursor");
    expect(worktree.has(".codex")).toBe(true);
    await repo.agents("deinit");
    expect([repo.snapshot(), worktree.snapshot()]).toEqual(before);
  });

  test("in a submodule, shares the state of an initialised superproject", async () => {
    const [repo, library] = await Promise.all([machine.repository(), machine.repository()]);
    await library.commitAll();
    await repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "library");
    await repo.init("claude-code");
    await repo.cd("library").init("claude-code");
    expect([repo.has(`library/${CLAUDE}`), repo.has(".git/modules/library/abreast")]).toEqual([true, false]);
    expect(await repo.cd("library").git("status", "--porcelain")).toBe("");
  });
});

describe("the wired command", () => {
  test("guards from a subfolder, with no PATH and another HOME", async () => {
    const repo = await machine.repository({ "src/a.ts": "" });
    await repo.init("claude-code");
    const request = (session: string) =>
      requestWrite(repo.cd("src"), repo.wiredCommand(CLAUDE), session, repo.at("src/a.ts"), machine.root);
    expect(await request("ada")).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(JSON.parse((await request("bo")).stdout).hookSpecificOutput.permissionDecision).toBe("deny");
  });

  test("in committed files never changes, and is silent for a teammate without Abreast", async () => {
    const repo = await machine.repository();
    await repo.init("cursor", "codex");
    const commands = [repo.wiredCommand(CURSOR), repo.wiredCommand(CODEX)];
    expect(commands).toEqual([
      `hook="$HOME/.local/share/abreast/agent-hook"; [ -x "$hook" ] || { echo '{}'; exit 0; }; exec "$hook" cursor`,
      `hook="$HOME/.local/share/abreast/agent-hook"; [ -x "$hook" ] || exit 0; exec "$hook" codex`,
    ]);
    expect(await Promise.all(commands.map((command) => requestWrite(repo, command, "ada", "a", repo.path)))).toEqual([
      { code: 0, stdout: "{}\n", stderr: "" },
      { code: 0, stdout: "", stderr: "" },
    ]);
  });

  test("holds no path of this machine where a team commits the personal file", async () => {
    const repo = await machine.repository({ [CLAUDE]: "{}" });
    await repo.commitAll();
    await repo.init("claude-code");
    expect(repo.wiredCommand(CLAUDE)).toStartWith('hook="$HOME/');
  });

  test("lets the agent go on and tells the person when the binary is gone", async () => {
    const repo = await machine.repository();
    await repo.init("claude-code");
    renameSync(machine.hook, `${machine.hook}.away`);
    const [hook, status] = [
      await requestWrite(repo, repo.wiredCommand(CLAUDE), "ada", "a"),
      await repo.agents("status"),
    ];
    renameSync(`${machine.hook}.away`, machine.hook);
    expect(hook.code).toBe(0);
    expect(JSON.parse(hook.stdout)).toEqual({ systemMessage: expect.stringContaining("agents init") });
    expect(status.stdout + status.stderr).toContain("Claude Code");
  });
});

describe("deinit", () => {
  const layouts = {
    indented: THEIR_CLAUDE,
    "with comments and trailing commas": '// top\n{\n  "hooks": {\n    "Stop": [\n      1, // one\n    ],\n  },\n}',
    "with a comment alone in a list": '{\n  "hooks": {\n    "Stop": [\n      // later\n    ]\n  }\n}\n',
    "on one line": '{"hooks":{"Stop":[{"command":"say"}]},"model":"x"}',
    "with a byte order mark and CRLF": '\uFEFF{\r\n    "model": "x"\r\n}\r\n',
    "an empty object": "{ }",
    empty: "",
  };

  test("gives back every layout byte for byte, and removes what init created", async () => {
    for (const text of Object.values(layouts)) {
      const repo = await machine.repository({ [CLAUDE]: text, [CURSOR]: text, ".git/info/exclude": "*.log" });
      const before = repo.snapshot();
      await repo.init(...ALL, "--git-hook");
      expect(await repo.agents("deinit")).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Removed .codex\/hooks.json/),
      });
      expect(repo.snapshot()).toEqual(before);
    }
  });

  test.each(Object.entries(layouts).slice(0, 5))("keeps a later change to a file %s", async (_, text) => {
    const repo = await machine.repository({ [CLAUDE]: text });
    await repo.init("claude-code");
    repo.edit(CLAUDE, "{", '{"theme": "dark",');
    await repo.init("claude-code");
    await repo.agents("deinit");
    expect(repo.read(CLAUDE)).toBe(text.replace("{", '{"theme": "dark",'));
  });

  test("leaves others' hooks, and no husk, in files that it created", async () => {
    const repo = await machine.repository();
    await repo.init(...ALL);
    repo.edit(CODEX, '"hooks": [', '"hooks": [{"command": "mine"},');
    repo.edit(CURSOR, '"stop": [', '"stop": [{"command": "mine"},');
    repo.write({ [CLAUDE]: JSON.stringify(JSON.parse(repo.read(CLAUDE))) });
    await repo.agents("deinit");
    expect(JSON.parse(repo.read(CODEX))).toEqual({ hooks: { SessionStart: [{ hooks: [{ command: "mine" }] }] } });
    expect(JSON.parse(repo.read(CURSOR))).toEqual({ version: 1, hooks: { stop: [{ command: "mine" }] } });
    expect(repo.has(".claude")).toBe(false);
  });

  test("works after the checkout has moved, and after its state was lost", async () => {
    const repo = await machine.repository({ [CLAUDE]: "{ }" });
    await repo.init("claude-code", "cursor");
    const moved = machine.folder();
    renameSync(repo.path, moved.path);
    await moved.agents("deinit", "claude-code");
    rmSync(moved.at(".git/abreast"), { recursive: true });
    await moved.agents("deinit");
    expect([moved.read(CLAUDE), moved.has(CURSOR)]).toEqual(["{ }", false]);
  });

  test("keeps the history unless asked, and never purges it from under a wired client", async () => {
    const repo = await machine.repository();
    await repo.init("cursor", "codex");
    expect(await repo.agents("deinit", "cursor", "--purge")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Codex/),
    });
    expect(await repo.agents("deinit", "cursor")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Still wired: Codex/),
    });
    await repo.agents("deinit");
    expect(repo.has(".git/abreast")).toBe(true);
    await repo.agents("deinit", "--purge");
    expect(repo.has(".git/abreast")).toBe(false);
  });
});

describe("the git hook", () => {
  /** Commits as a user whose hook binary is this script. */
  async function commitWith(repo: Folder, script: string | undefined): Promise<number> {
    const home = machine.folder();
    if (script) {
      home.write({ ".local/share/abreast/agent-hook": `#!/bin/sh\n${script}\n` });
      chmodSync(home.at(".local/share/abreast/agent-hook"), 0o755);
    }
    const env = { HOME: home.path, GIT_CONFIG_GLOBAL: `${machine.home}/.gitconfig` };
    return (await repo.run(["git", "commit", "--allow-empty", "--message", "Work"], { env })).code;
  }
  const REFUSES = '[ "$1" = pre-commit ] && exit 1; echo abreast 1.0.0';

  test("stops a commit only when a working binary refuses it", async () => {
    const repo = await machine.repository();
    await repo.init("codex", "--git-hook");
    await repo.commitAll();
    expect(await commitWith(repo, REFUSES)).toBe(1);
    for (const script of [undefined, "kill -SEGV $$", "exit 1"]) expect(await commitWith(repo, script)).toBe(0);
  });

  test.each([
    ["in shell", '#!/bin/sh\nset -eu\necho "$(basename "$0")" > ran\nexit 0\n', "pre-commit\n"],
    ["in another language", '#!/usr/bin/env bun\nawait Bun.write("ran", "yes");\n', "yes"],
  ])("lives alongside a hook %s in core.hooksPath", async (_, script, trace) => {
    const repo = await machine.repository({ "hooks/pre-commit": script });
    chmodSync(repo.at("hooks/pre-commit"), 0o755);
    await repo.git("config", "core.hooksPath", "hooks");
    const before = repo.snapshot();
    await repo.init("codex", "--git-hook");
    expect(repo.read("hooks/pre-commit")).not.toContain(machine.root);
    expect(await commitWith(repo, REFUSES)).toBe(1);
    expect(await commitWith(repo, undefined)).toBe(0);
    expect(repo.read("ran")).toBe(trace);
    rmSync(repo.at("ran"));
    await repo.agents("deinit");
    expect(repo.snapshot()).toEqual(before);
  });

  test("does not wake a hook that was switched off", async () => {
    const repo = await machine.repository();
    writeFileSync(repo.at(".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o644 });
    await repo.init("codex", "--git-hook");
    expect(await commitWith(repo, undefined)).toBe(0);
  });

  test("in a shared directory is harmless to other repositories, and stays for the one that added it", async () => {
    const hooks = machine.folder();
    const [first, second] = await Promise.all([machine.repository(), machine.repository()]);
    for (const repo of [first, second]) await repo.git("config", "core.hooksPath", hooks.path);
    await first.init("codex", "--git-hook");
    expect(await second.run(["git", "commit", "-qm", "Work", "--allow-empty"])).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
    await second.init("codex", "--git-hook");
    await second.agents("deinit");
    expect(hooks.has("pre-commit")).toBe(true);
  });
});
