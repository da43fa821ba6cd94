import { beforeAll, describe, expect, test } from "bun:test";
import { type Checkout, checkoutOn } from "./support/checkout.ts";
import { startClaudeCode } from "./support/clients/claude-code.ts";
import { runCodex } from "./support/clients/codex.ts";
import { installClients } from "./support/clients/install.ts";
import type { Move, Step } from "./support/clients/script.ts";
import { ClientMachine, cannotRunClients, DOWNLOAD_MS, match, workplace } from "./support/clients/setting.ts";
import type { Folder } from "./support/machine.ts";

const REMINDER = 'In any turn that uses tools, run `agents status --task "<focus>"`';
const TABLE = "Other agents in this checkout";

const machine = new ClientMachine().withAgents();

/** The ritual: the command, then a reply that ends with the box that it printed. */
function ritual(task: string): Step[] {
  return [{ run: `agents status --task "${task}"` }, (sent) => ({ say: `Done.\n\n${match(/┌─ agent-.*┘/s, sent)}` })];
}

/** Starts Claude Code, which writes `src/a.ts`, does the ritual, and stays open. */
async function startAda(checkout: Checkout) {
  const client = startClaudeCode(workplace(checkout));
  try {
    const [opening = ""] = await client.prompt("Edit a.", [
      { write: "src/a.ts", content: "ada\n" },
      ...ritual("Edit a"),
    ]);
    return { ...client, name: match(/you are agent-(\w+)/, opening) };
  } catch (error) {
    await client[Symbol.asyncDispose]();
    throw error;
  }
}

describe.skipIf(cannotRunClients())("the real clients", () => {
  beforeAll(() => installClients("claudeCode", "codex"), DOWNLOAD_MS);

  test("a second Claude Code is told of the first, refused its file, bounced once, and passes with the box", async () => {
    const checkout = await checkoutOn(machine);
    await using ada = await startAda(checkout);
    await using bo = startClaudeCode(workplace(checkout));

    const [opening, refusal, , bounce, box] = await bo.prompt("Edit a and b.", [
      { write: "src/a.ts", content: "bo\n" },
      { write: "src/b.ts", content: "bo\n" },
      { say: "Done." },
      ...ritual("Edit b"),
    ]);

    expect(opening).toContain(`- agent-${ada.name} (idle) "Edit a" edits "src/a.ts"`);
    expect(opening).toContain(REMINDER);
    expect(refusal).toContain(`agent-${ada.name} (idle, task "Edit a") has changes in "src/a.ts"`);
    expect(bounce?.split("Abreast: this turn used tools but lacks")).toHaveLength(2);
    expect(bounce).not.toContain("agent-hook");
    expect(box).toMatch(/│ task +Edit b/);
    expect([checkout.read("src/a.ts"), checkout.read("src/b.ts")]).toEqual(["ada\n", "bo\n"]);

    const turn = (await checkout.events()).filter(
      ({ type, instance_id }) => type.startsWith("turn.") && instance_id.includes(bo.id),
    );
    expect(turn).toMatchObject([
      { type: "turn.started" },
      { type: "turn.bounced", missing: ["task", "status", "box"] },
      { type: "turn.completed", outcome: "completed" },
    ]);
    expect(await checkout.json("ledger", "verify")).toMatchObject({ diagnostics: [], ready_rows: 0 });
  });

  test("the reminder and the table come back after /compact, and not before", async () => {
    const checkout = await checkoutOn(machine);
    await using _ada = await startAda(checkout);
    await using bo = startClaudeCode(workplace(checkout));
    const shownWithPrompt = async () => {
      const [sent = ""] = await bo.prompt("Say hello.", [{ say: "Hello." }]);
      return { reminders: sent.split(REMINDER).length - 1, tables: sent.split(TABLE).length - 1 };
    };

    expect(await shownWithPrompt()).toEqual({ reminders: 1, tables: 1 });
    expect(await shownWithPrompt()).toEqual({ reminders: 0, tables: 0 });
    await bo.prompt("/compact", [{ say: "<summary>We said hello.</summary>" }]);
    expect(await shownWithPrompt()).toEqual({ reminders: 1, tables: 1 });
    expect(await shownWithPrompt()).toEqual({ reminders: 0, tables: 0 });
  });

  test("Claude Code is refused git stash, and succeeds by following the advice", async () => {
    const checkout = await checkoutOn(machine);
    await using ada = await startAda(checkout);
    await using bo = startClaudeCode(workplace(checkout), ["Bash(git *)", "Bash(agents *)"]);

    const [, , refusal, before] = await bo.prompt("Edit b, then see what was there before.", [
      { write: "src/b.ts", content: "bo\n" },
      { run: "git stash" },
      (sent) => ({ run: `${match(/`(agents run --head --) /, sent)} sed s/^/was:/ src/a.ts src/b.ts` }),
      ...ritual("Stash b"),
    ]);

    expect(refusal).toContain(`agent-${ada.name} (idle, task "Edit a") has changes in "src/a.ts"`);
    expect(before).toContain("was:a\nwas:b");
    expect([checkout.read("src/a.ts"), checkout.read("src/b.ts")]).toEqual(["ada\n", "bo\n"]);
  });

  test("Codex and Claude Code are each refused the other's file", async () => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code", "codex"] });
    await using ada = await startAda(checkout);
    let toldAda: string[] = [];

    const [opening, refusal, shellRefusal] = await runCodex(workplace(checkout), checkout.path, "Edit a and b.", [
      { write: "src/a.ts", content: "codex\n" },
      { run: "echo codex > src/a.ts" },
      { write: "src/b.ts", content: "codex\n" },
      { run: 'agents set-task "Edit b"' },
      async () => {
        toldAda = await ada.prompt("Edit b.", [{ write: "src/b.ts", content: "ada\n" }, ...ritual("Edit a")]);
        return { say: "Done." };
      },
    ]);

    const codex = match(/you are (agent-\w+)/, opening ?? "");
    expect(opening).toContain(`- agent-${ada.name} (idle) "Edit a" edits "src/a.ts"`);
    expect(refusal).toContain(`agent-${ada.name} (idle, task "Edit a") has changes in "src/a.ts"`);
    expect(shellRefusal).toContain(`agent-${ada.name} (idle, task "Edit a") has changes in "src/a.ts"`);
    expect(toldAda[0]).toContain(`- ${codex} (working) "Edit b" edits "src/b.ts"`);
    expect(toldAda[1]).toContain(`${codex} (in a turn, task "Edit b") has changes in "src/b.ts"`);
    expect([checkout.read("src/a.ts"), checkout.read("src/b.ts")]).toEqual(["ada\n", "codex\n"]);
    expect(await checkout.json("ledger", "verify")).toMatchObject({ diagnostics: [] });
  });

  test.each<[string, string, (checkout: Checkout) => Promise<Folder>]>([
    ["the root", "src/free.ts", async (checkout) => checkout],
    ["a subfolder", "free.ts", async (checkout) => checkout.cd("src")],
    [
      "a worktree",
      "src/free.ts",
      async (checkout) => {
        const worktree = machine.folder();
        await checkout.git("worktree", "add", "--quiet", "-b", "side", worktree.path);
        return worktree;
      },
    ],
  ])("agents works inside Codex's sandbox, from %s", async (_, file, enter) => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code", "codex"] });
    const ada = await checkout.newcomer().begin();
    const place = workplace(await enter(checkout));
    const listed: object[] = [];
    const listThen =
      (move: Move): Step =>
      async () => {
        listed.push((await checkout.json("list")).find(({ client }: { client: string }) => client === "codex"));
        return move;
      };

    const [, locked, ...results] = await runCodex(place, checkout.path, "Coordinate.", [
      { run: `touch "${checkout.state}/probe"` },
      { run: 'agents set-task "Plan it"' },
      { run: 'agents lifecycle blocked --reason "Needs a key"' },
      { run: `agents send ${ada.name} "Mind the lockfile."` },
      { run: `agents claim ${file}` },
      listThen({ run: "agents status" }),
      { run: `agents release ${file}` },
      listThen({ say: "Done." }),
    ]);

    expect(locked).toContain("Read-only file system");
    for (const result of results) expect(result).toContain("Process exited with code 0");
    expect(results[4]).toMatch(/┌─ agent-.*│ task +Plan it.*│ files +src\/free\.ts/s);
    expect(listed).toMatchObject([
      { task: "Plan it", lifecycle: "blocked", files: ["src/free.ts"] },
      { task: "Plan it", lifecycle: "blocked", files: [] },
    ]);
    expect((await ada.read()).context).toContain('"Mind the lockfile."');
  });

  test("a claim from the sandbox that loses a race is reported to Codex", async () => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code", "codex"] });
    const ada = await checkout.newcomer().begin();
    // The command stays open, and so its hook does not run, until Ada has written the file.
    const command = "agents claim src/free.ts; touch asked.log; until grep -q ada src/free.ts; do sleep 0.1; done";
    const turn = runCodex(workplace(checkout), checkout.path, "Claim it.", [{ run: command }, { say: "Done." }]);
    while (!checkout.has("asked.log") && !(await Promise.race([turn, Bun.sleep(50)])));
    await ada.write("src/free.ts", "ada\n");

    const [, result] = await turn;
    expect(result).toContain("agents claim` from the sandbox was not applied");
    expect(await checkout.holders()).toEqual({ "src/free.ts": ada.name });
  });
});
