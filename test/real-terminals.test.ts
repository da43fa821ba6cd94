// The clients' terminal interfaces, in which hooks come in orders that a headless run never shows.
import { beforeAll, describe, expect, test } from "bun:test";
import { type Checkout, checkoutOn } from "./support/checkout.ts";
import { openClaudeCode } from "./support/clients/claude-code.ts";
import { openCodex } from "./support/clients/codex.ts";
import { installClients } from "./support/clients/install.ts";
import type { Move } from "./support/clients/script.ts";
import { ClientMachine, cannotRunClients, DOWNLOAD_MS, match, workplace } from "./support/clients/setting.ts";
import { until } from "./support/clients/terminal.ts";

const machine = new ClientMachine().withAgents();
const DONE = { say: "Done." };
const WAIT = "touch started.log; until [ -e stop.log ]; do sleep 0.1; done";

const lacksTmux = !Bun.which("tmux");
if (lacksTmux) console.warn("tmux is not installed, so the clients' terminal interfaces are not run.");

function wired(): Promise<Checkout> {
  return checkoutOn(machine, { clients: ["claude-code", "codex"], settings: { ritual: { mode: "remind" } } });
}

/** A client shows a dialog or an interrupt without waiting for its hook, so the ledger can be a moment behind. */
async function becomes(checkout: Checkout, name: string, activity: string): Promise<void> {
  let listed: { name: string; activity: string }[] = [];
  const holds = async () => {
    listed = await checkout.json("list");
    return listed.some((session) => session.name === name && session.activity === activity);
  };
  await until(holds, () => `${name} is not ${activity}: ${JSON.stringify(listed)}`);
}

function appears(checkout: Checkout, path: string): Promise<void> {
  return until(
    () => checkout.has(path),
    () => `There is no ${path}`,
  );
}

const nameIn = (sent = "") => match(/you are agent-(\w+)/, sent);

describe.skipIf(lacksTmux || cannotRunClients())("in a terminal", () => {
  beforeAll(() => installClients("claudeCode", "codex"), DOWNLOAD_MS);

  test("Claude Code shows agents status --line as its status line, which init leaves alone", async () => {
    const checkout = await wired();
    const file = ".claude/settings.local.json";
    const statusLine = { type: "command", command: "agents status --line" };
    checkout.write({ [file]: JSON.stringify({ ...JSON.parse(checkout.read(file)), statusLine }) });
    await checkout.init("claude-code");
    expect(JSON.parse(checkout.read(file)).statusLine).toEqual(statusLine);
    const peer = await checkout.newcomer().begin();
    await peer.send("PermissionRequest", { tool_name: "Bash", tool_input: { command: "make" } });
    await using claude = await openClaudeCode(workplace(checkout));
    await claude.shows(`${peer.label} needs input`);
  });

  test("Claude Code goes through a permission dialog, an interrupt, /clear and /background", async () => {
    const checkout = await wired();
    await using claude = await openClaudeCode(workplace(checkout));
    const name = nameIn((await claude.prompt("Say hello.", [DONE]))[0]);

    await claude.ask("Make a file.", [{ run: "bash -c 'echo new > src/new.ts'" }, DONE]);
    await claude.shows("Do you want to proceed?");
    await becomes(checkout, name, "needs_input");
    await claude.choose("Do you want to proceed?", "Enter");
    await claude.answered();
    expect(await checkout.holders()).toEqual({ "src/new.ts": name });

    await claude.ask("Take your time.", [{ run: `bash -c '${WAIT}'` }]);
    await claude.choose("Do you want to proceed?", "Enter");
    await appears(checkout, "started.log");
    await claude.press("Escape");
    await claude.shows("Interrupted");
    await becomes(checkout, name, "idle");

    await claude.enter("/clear");
    await claude.hides("Interrupted");
    const [opening, sweep] = await claude.prompt("Tidy up.", [{ run: "git clean -fd" }, DONE]);
    expect(opening).toContain("src/new.ts");
    expect(sweep).toContain("src/new.ts");
    expect(await checkout.holders()).toEqual({ "src/new.ts": nameIn(opening) });

    await claude.enter("/background");
    await claude.shows("claude attach");
    const isTakenOver = async () => (await checkout.holders())["src/new.ts"] !== nameIn(opening);
    await until(isTakenOver, () => "The backgrounded session has no successor");
    expect(await checkout.json("list")).toMatchObject([{ files: ["src/new.ts"] }]);
  });

  test("what Claude Code's /rewind takes from a peer is told as a loss, and can be restored", async () => {
    const checkout = await wired();
    await using claude = await openClaudeCode(workplace(checkout));
    await claude.prompt("Edit a.", [{ write: "src/a.ts", content: "claude\na\n" }, DONE]);
    const ada = await checkout.newcomer().begin();
    await ada.write("src/a.ts", "claude\na\nada\n");
    await ada.stop();

    await claude.enter("/rewind");
    await claude.shows("(current)");
    await claude.press("Up", "Enter");
    await claude.choose("Restore code and conversation", "Enter");
    expect(checkout.read("src/a.ts")).toBe("a\n");

    const { context } = await ada.prompt();
    expect(context).not.toContain("keep that change");
    await ada.shell(match(/`(agents restore[^`]*)`/, context));
    expect(checkout.read("src/a.ts")).toContain("ada\n");
  });

  test("Codex goes through an approval, an interrupt and /clear", async () => {
    const checkout = await wired();
    await using codex = await openCodex(workplace(checkout));
    const [opening, box] = await codex.prompt("Edit a.", [
      { run: "agents status" },
      { write: "src/new.ts", content: "one\n" },
      DONE,
    ]);
    const name = nameIn(opening);
    expect(box).toContain(`┌─ agent-${name}`);

    const input = { cmd: "git add src/new.ts", sandbox_permissions: "require_escalated", justification: "To stage." };
    await codex.ask("Stage it.", [{ tool: "exec_command", input }, DONE]);
    await codex.shows("Would you like to run the following command?");
    await becomes(checkout, name, "needs_input");
    await codex.choose("Would you like to run the following command?", "Enter");
    await codex.answered();
    expect(await checkout.git("status", "--short")).toBe("A  src/new.ts\n");

    await codex.ask("Take your time.", [{ run: WAIT }]);
    await appears(checkout, "started.log");
    await codex.press("Escape");
    await codex.shows("Conversation interrupted");
    await becomes(checkout, name, "idle");
    // Codex leaves the command running, and a sandbox that is killed leaves empty folders in /tmp.
    checkout.write({ "stop.log": "" });

    // Nothing says which conversation was cleared, so the old one is an idle peer: one more try, and no waiting.
    await codex.enter("/clear");
    await codex.hides("Conversation interrupted");
    const rewrite: Move = {
      tool: "apply_patch",
      input: "*** Begin Patch\n*** Update File: src/new.ts\n@@\n-one\n+two\n*** End Patch\n",
    };
    const [, asked] = await codex.prompt("Change it.", [rewrite, rewrite, DONE]);
    expect(asked).toContain(`agent-${name}`);
    expect(checkout.read("src/new.ts")).toBe("two\n");
  });
});
