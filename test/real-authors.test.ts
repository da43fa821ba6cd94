// The real Claude Code and the real Codex at work in one checkout.
import { beforeAll, describe, expect, test } from "bun:test";
import { adapterFor, applyEdit } from "@abreast/hooks";
import { checkoutOn } from "./support/checkout.ts";
import { startClaudeCode } from "./support/clients/claude-code.ts";
import { runCodex } from "./support/clients/codex.ts";
import { installClients } from "./support/clients/install.ts";
import type { Move } from "./support/clients/script.ts";
import { ClientMachine, cannotRunClients, DOWNLOAD_MS, match, workplace } from "./support/clients/setting.ts";

const machine = new ClientMachine().withAgents();
const DONE = { say: "Done." };

const ADD = "export function add(a, b) {\n  return a + b;\n}\n";
const SUBTRACT = "export function subtract(a, b) {\n  return a - b;\n}\n";

function wired(files: Record<string, string>) {
  return checkoutOn(machine, { clients: ["claude-code", "codex"], settings: { ritual: { mode: "remind" } }, files });
}

function patch(path: string, from: string, to: string): Move {
  return {
    tool: "apply_patch",
    input: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${from}\n+${to}\n*** End Patch\n`,
  };
}

const nameIn = (sent = "") => match(/you are agent-(\w+)/, sent);
const changedLines = (diff: string) => diff.split("\n").filter((line) => /^[-+](?![-+]{2} )/.test(line));

describe.skipIf(cannotRunClients())("Claude Code and Codex", () => {
  beforeAll(() => installClients("claudeCode", "codex"), DOWNLOAD_MS);

  test("edit different functions of one file, cannot wipe each other's lines, and each has a diff of its own", async () => {
    const base = `${ADD}\n${SUBTRACT}`;
    const checkout = await wired({ "math.js": base });
    const file_path = checkout.at("math.js");
    await using claude = startClaudeCode(workplace(checkout), ["Bash(git *)"]);
    const [opening] = await claude.prompt("Change add.", [
      { tool: "Read", input: { file_path } },
      { tool: "Edit", input: { file_path, old_string: "a + b", new_string: "b + a" } },
      DONE,
    ]);

    let toldClaude: string[] = [];
    const toldCodex = await runCodex(workplace(checkout), checkout.path, "Change subtract.", [
      patch("math.js", "  return a - b;", "  return -b + a;"),
      { write: "math.js", content: base },
      { run: "rm math.js" },
      async () => {
        toldClaude = await claude.prompt("Start again.", [{ run: "git checkout math.js" }, { run: "git stash" }, DONE]);
        return DONE;
      },
    ]);

    const [ada, bo] = [nameIn(opening), nameIn(toldCodex[0])];
    for (const told of toldCodex.slice(1)) expect(told).toContain(`agent-${ada}`);
    for (const told of toldClaude.slice(1)) expect(told).toContain(`agent-${bo}`);
    expect(checkout.read("math.js")).toBe(base.replace("a + b", "b + a").replace("a - b", "-b + a"));
    expect(changedLines(await checkout.must(["agents", "diff", ada]))).toEqual([
      "-  return a + b;",
      "+  return b + a;",
    ]);
    expect(changedLines(await checkout.must(["agents", "diff", bo]))).toEqual([
      "-  return a - b;",
      "+  return -b + a;",
    ]);
    expect(await checkout.json("ledger", "verify")).toMatchObject({ diagnostics: [] });
  });

  test("when one breaks the build, the other is told, tests its work alone, and commits what passes", async () => {
    const checkout = await wired({
      "add.js": ADD,
      "subtract.js": SUBTRACT,
      "math.test.js": `import { add } from "./add.js";
import { subtract } from "./subtract.js";
test("sums", () => expect(subtract(add(1, 2), 2)).toBe(1));
`,
    });
    const file_path = checkout.at("add.js");
    await using claude = startClaudeCode(workplace(checkout), ["Bash(bun *)", "Bash(agents *)"]);

    let toldClaude: string[] = [];
    const [opening] = await runCodex(workplace(checkout), checkout.path, "Change subtract.", [
      patch("subtract.js", "  return a - b;", "  return a -"),
      async () => {
        toldClaude = await claude.prompt("Change add.", [
          { tool: "Read", input: { file_path } },
          { tool: "Edit", input: { file_path, old_string: "a + b", new_string: "b + a" } },
          { run: "bun test" },
          (sent) => ({ run: `${match(/`(agents run --) /, sent)} bun test` }),
          { run: 'agents commit -m "Swap the terms"' },
          DONE,
        ]);
        return DONE;
      },
    ]);

    const [, , , failure, alone] = toldClaude;
    expect(failure).toMatch(
      new RegExp(`agent-${nameIn(opening)}.*subtract\\.js|subtract\\.js.*agent-${nameIn(opening)}`),
    );
    expect(alone).toContain("1 pass");
    expect(await checkout.git("status", "--short")).toBe(" M subtract.js\n");
    const clone = machine.folder();
    await clone.git("clone", "--quiet", checkout.path, ".");
    expect([clone.read("add.js"), clone.read("subtract.js")]).toEqual([ADD.replace("a + b", "b + a"), SUBTRACT]);
    await clone.must(["bun", "test"]);
  });

  test("Claude Code's edit tools do what the hook foresees", async () => {
    const cell = (id: string) => ({ id, cell_type: "code", source: ["1"], outputs: [], execution_count: 1 });
    const notebook = JSON.stringify({ nbformat: 4, cells: [cell("c1"), cell("c2")], metadata: {} }, null, 2);
    const cases: [path: string, before: string, tool: string, input: object][] = [
      ["crlf.txt", "a\r\nb\r\n", "Edit", { old_string: "a\nb", new_string: "a\né\nb" }],
      ["all.txt", "a\nb\na\n", "Edit", { old_string: "a", new_string: "$&", replace_all: true }],
      ["removal.txt", "a\nb\nc\n", "Edit", { old_string: "b", new_string: "" }],
      ["bom.txt", "\ufeffa\n", "Write", { content: "a\nb\n" }],
      ["replaced.ipynb", `${notebook}\n`, "NotebookEdit", { cell_id: "c2", new_source: "2\n3" }],
      ["deleted.ipynb", notebook, "NotebookEdit", { cell_id: "cell-0", new_source: "", edit_mode: "delete" }],
    ];
    const folder = machine.folder(Object.fromEntries(cases.map(([path, before]) => [path, before])));
    const calls = cases.map(([path, before, tool, input]) => {
      const named = { [tool === "NotebookEdit" ? "notebook_path" : "file_path"]: folder.at(path) };
      return { path, before, tool, input: { ...named, ...input } };
    });

    await using claude = startClaudeCode(workplace(folder));
    await claude.prompt("Edit them.", [
      { tool: "ToolSearch", input: { query: "select:NotebookEdit" } },
      ...calls.flatMap((call) => [{ tool: "Read", input: { file_path: folder.at(call.path) } }, call]),
      DONE,
    ]);

    for (const { path, before, tool, input } of calls) {
      const payload = { hook_event_name: "PreToolUse", session_id: "s1", tool_name: tool, tool_input: input };
      const { edit } = adapterFor({}, "claude-code").read(payload, { env: {}, cwd: folder.path }).bodies;
      expect(applyEdit(edit, Buffer.from(before))?.toString()).toBe(folder.read(path));
    }
  });
});
