import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { type Folder, Machine } from "./support/machine.ts";

const CLAUDE = ".claude/settings.local.json";
const CURSOR = ".cursor/hooks.json";

const machine = new Machine().withAgents();

interface Report {
  ok: boolean;
  clients: { name: string; wired: boolean; working: boolean; last_heard_from: string | null; guards: string }[];
  findings: { check: string; problem: string; remedy: string }[];
}

async function wired(...args: string[]): Promise<Folder> {
  const repo = await machine.repository();
  await repo.init(...args);
  return repo;
}

async function doctor(repo: Folder, env: Record<string, string> = {}): Promise<Report> {
  const { code, stdout, stderr } = await repo.run(["agents", "doctor", "--json"], { env });
  const report: Report = JSON.parse(stdout);
  expect({ code, stderr }).toEqual({ code: report.findings.length > 0 ? 1 : 0, stderr: "" });
  return report;
}

function finding(check: string, problem: string, remedy: string): Report["findings"][number] {
  return { check, problem: expect.stringContaining(problem), remedy: expect.stringContaining(remedy) };
}

function hook(repo: Folder, stdin: string): Promise<string> {
  return repo.must([machine.hook, "claude-code"], { stdin });
}

function startSession(repo: Folder): Promise<string> {
  const payload = { hook_event_name: "SessionStart", source: "startup", session_id: "ada", cwd: repo.path };
  return hook(repo, JSON.stringify(payload));
}

test("a fresh init is healthy, and the probes leave nothing behind", async () => {
  const clients = ["claude-code", "cursor", "codex", "copilot", "gemini", "opencode"];
  const repo = await wired(...clients, "--git-hook");
  const temporary = machine.folder();
  const report = await doctor(repo, { TMPDIR: temporary.path, CLAUDE_PROJECT_DIR: repo.path });
  expect(report).toMatchObject({ ok: true, findings: [] });
  expect(report.clients).toMatchObject(
    clients.map((name) => ({ name, wired: true, working: true, last_heard_from: null })),
  );
  expect(await repo.must(["agents", "log", "--json", "--pending"])).toBe("");
  expect(readdirSync(temporary.path)).toEqual([]);
});

test("says when each client was last heard from, and what is guarded", async () => {
  const repo = await wired("claude-code");
  await startSession(repo);
  repo.write({ "abreast.config.json": '{ "guard": { "mode": "off" } }' });
  const text = await repo.must(["agents", "doctor"]);
  expect(text).toMatch(
    /✓ Claude Code +wired, working, last heard from 2\S+Z\n +guards nothing, since guard.mode is off/,
  );
  expect(text).toMatch(/- Cursor +not wired/);
});

test("a checkout that was never set up, or was unwired, is a finding", async () => {
  const repo = await machine.repository();
  expect((await doctor(repo)).findings).toEqual([finding("wiring", "not set up", "agents init")]);
  await repo.init("codex");
  await repo.agents("deinit");
  expect((await doctor(repo)).findings).toEqual([finding("wiring", "No client", "agents init")]);
});

test("finds a binary that does nothing, and init repairs it", async () => {
  const repo = await wired("cursor");
  writeFileSync(machine.hook, "#!/bin/sh\necho '{}'\n");
  expect(await doctor(repo)).toMatchObject({
    clients: [{}, { wired: true, working: false, guards: "nothing" }, {}, {}, {}, {}],
    findings: [finding("hook", "does not run", "agents init"), finding("cursor", "edit another's file", "init cursor")],
  });
  expect(await repo.init()).toContain("Hook: repaired");
  expect((await doctor(repo)).ok).toBe(true);
});

const damages: [string, (repo: Folder) => void, Report["findings"]][] = [
  [
    "one event's command that swallows the reply",
    (repo) => repo.edit(CURSOR, ' cursor"', ' cursor >/dev/null"'),
    [finding("cursor", "does not guard", "agents init cursor")],
  ],
  [
    "a missing event",
    (repo) => repo.edit(CLAUDE, '"Stop"', '"Stopped"'),
    [finding("claude-code", "lacks the Stop hook", "agents init claude-code")],
  ],
  [
    "a narrowed matcher",
    (repo) => repo.edit(CLAUDE, '"*"', '"Read"'),
    [finding("claude-code", "lacks the PreToolUse hook", "agents init claude-code")],
  ],
  ["a missing version", (repo) => repo.edit(CURSOR, '"version": 1,', ""), [finding("cursor", '"version"', "init")]],
  ["a deleted file", (repo) => rmSync(repo.at(CLAUDE)), [finding("claude-code", "holds no wiring", "agents init")]],
  [
    "a git hook that was replaced",
    (repo) => repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" }),
    [finding("git hook", "no longer runs", "--git-hook")],
  ],
];

test.each(damages)("finds %s, and init mends it", async (_, damage, findings) => {
  const repo = await wired("claude-code", "cursor", "--git-hook");
  damage(repo);
  expect((await doctor(repo)).findings).toEqual(findings);
  await repo.init("--git-hook");
  expect((await doctor(repo)).findings).toEqual([]);
});

test("bad settings files are findings, each with its line or setting", async () => {
  const repo = await wired("claude-code");
  repo.write({ [CLAUDE]: "{\n  oops", "abreast.config.json": '{ "guard": { "mode": "loud" } }' });
  expect((await doctor(repo)).findings).toEqual([
    finding("settings", "guard.mode must be one of", "guard.mode"),
    finding("claude-code", "line 2: not valid JSON", "Correct"),
  ]);
});

test("finds a file that we can read and the client cannot", async () => {
  const repo = await wired("claude-code");
  repo.edit(CLAUDE, '"timeout": 20', '"timeout": 20,');
  expect(await doctor(repo)).toMatchObject({
    clients: [{ wired: true, working: false }, {}, {}, {}, {}, {}],
    findings: [finding("claude-code", "has a trailing comma", "plain JSON")],
  });
});

test("finds what switches the hooks off, by the client's order of precedence", async () => {
  const repo = await wired("claude-code");
  expect((await doctor(repo, { ABREAST_OFF: "1" })).findings).toEqual([finding("environment", "ABREAST_OFF", "Unset")]);
  repo.write({ ".claude/settings.json": '{ "disableAllHooks": true }' });
  expect((await doctor(repo)).findings).toEqual([
    finding("claude-code", "disableAllHooks in .claude/settings.json", "Remove"),
  ]);
  repo.edit(CLAUDE, "{", '{ "disableAllHooks": false,');
  expect((await doctor(repo)).findings).toEqual([]);
});

test("finds a link that the client will not follow, and a worktree that it would not guard", async () => {
  const repo = await machine.repository();
  await repo.commitAll();
  await repo.init("claude-code", "cursor", "codex");
  renameSync(repo.at(".cursor"), repo.at("editor"));
  symlinkSync("editor", repo.at(".cursor"));
  const worktree = machine.folder();
  await repo.git("worktree", "add", "--detach", worktree.path);
  expect((await doctor(worktree)).findings).toEqual([
    finding("cursor", `${CURSOR} holds no wiring`, "agents init cursor"),
    finding("cursor", "symbolic link", "copy"),
    finding("codex", "no .codex folder", "agents init codex"),
  ]);
});

test("reports the hook's recent failures until init clears them", async () => {
  const repo = await wired("claude-code");
  await hook(repo, "{ not JSON");
  expect((await doctor(repo)).findings).toEqual([finding("failures", "The hook failed", "agents init")]);
  await repo.init();
  expect((await doctor(repo)).findings).toEqual([]);
});

test("reports a damaged ledger", async () => {
  const repo = await wired("claude-code");
  await startSession(repo);
  appendFileSync(JSON.parse(await repo.must(["agents", "ledger", "verify", "--json"])).active_ledger, "rubbish\n");
  expect((await doctor(repo)).findings).toEqual([finding("ledger", "no whole row", "agents ledger repair")]);
});

test("reports a state that cannot be written", async () => {
  const repo = await wired("claude-code");
  const { stdout } = await repo.run(["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec agents doctor --json']);
  expect(JSON.parse(stdout).findings).toContainEqual(finding("state", "EFBIG", "Free some disk space"));
});
