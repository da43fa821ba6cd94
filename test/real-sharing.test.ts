import { beforeAll, describe, expect, test } from "bun:test";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { checkoutOn } from "./support/checkout.ts";
import { runCopilot } from "./support/clients/copilot.ts";
import { runGemini } from "./support/clients/gemini.ts";
import { installClients } from "./support/clients/install.ts";
import { runOpenCode } from "./support/clients/opencode.ts";
import { cannotRunClients, DOWNLOAD_MS, match, workplace } from "./support/clients/setting.ts";
import { Machine } from "./support/machine.ts";

const LIST = "src/list.ts";
const BASE = "one\ntwo\nthree\nfour\nfive\n";

const machine = new Machine().withAgents();

/** How each client is run, its tool that replaces text, and its call that starts a subagent. */
const CLIENTS = {
  copilot: {
    run: runCopilot,
    delegate: {
      tool: "task",
      input: { name: "helper", agent_type: "general-purpose", description: "Help", prompt: "Help." },
    },
    replace: (path, old_str, new_str) => ({ tool: "edit", input: { path, old_str, new_str } }),
  },
  gemini: {
    run: runGemini,
    replace: (file_path, old_string, new_string) => ({
      tool: "replace",
      input: { file_path, old_string, new_string, instruction: "Change it" },
    }),
  },
  opencode: {
    run: runOpenCode,
    delegate: { tool: "task", input: { subagent_type: "general", description: "Help", prompt: "Help." } },
    replace: (filePath, oldString, newString) => ({ tool: "edit", input: { filePath, oldString, newString } }),
  },
};

/** A checkout in which a Claude Code session, still in its turn, has changed the list's first line. */
async function sharedWithAda(clients) {
  const checkout = await checkoutOn(machine, { clients: ["claude-code", ...clients], files: { [LIST]: BASE } });
  const [ada] = await checkout.sessions(1);
  await ada.edit(LIST, "one", "ada's one");
  return { checkout, ada };
}

const changedLines = (patch: string) => patch.match(/^[+-](?![+-]).*/gm);
const sayBox = (sent: string) => ({ say: `Done.\n\n${match(/┌─ agent-.*┘/s, sent)}` });

describe.skipIf(cannotRunClients())("beside another client's session", () => {
  beforeAll(() => installClients("copilot", "gemini", "opencode"), DOWNLOAD_MS);

  test.each([
    ["copilot", ["copilot"]],
    ["copilot", []],
    ["gemini", ["gemini"]],
    ["opencode", ["opencode"]],
  ])("the real %s shares a file, with Claude Code and %j wired", async (client, wired) => {
    const { run, replace } = CLIENTS[client];
    const { checkout, ada } = await sharedWithAda(wired);
    const list = checkout.at(LIST);
    let label = "";

    const [opening, beside, rewrite, sweep, diff] = await run(workplace(checkout), "Change the list.", [
      (sent) => {
        label = match(/you are (agent-\w+)/, sent);
        return replace(list, "five", "my five");
      },
      replace(list, "ada's one", "my one"),
      { run: "git stash" },
      async () => {
        await ada.agents("send", label, "Mind line one");
        return { run: "agents diff" };
      },
      { run: 'agents status --task "Change the list"' },
      sayBox,
    ]);

    expect(opening).toContain("Other agents in this checkout");
    for (const told of [opening, beside, rewrite, sweep]) expect(told).toContain(ada.label);
    expect(changedLines(diff)).toEqual(["-five", "+my five"]);
    expect(diff).toContain("Mind line one");
    expect(checkout.read(LIST)).toBe("ada's one\ntwo\nthree\nfour\nmy five\n");
    expect(changedLines((await ada.agents("diff")).stdout)).toEqual(["-one", "+ada's one"]);

    const events = await checkout.events();
    const of = (type) => events.filter((event) => event.type === type && !event.instance_id.includes(ada.id));
    expect(of("session.started")).toMatchObject([{ client }]);
    expect(of("tool.completed").map(({ outcome }) => outcome)).toEqual([
      "succeeded",
      "refused",
      "refused",
      "succeeded",
      "succeeded",
    ]);
    expect([of("turn.bounced").length, of("turn.completed").length, of("session.ended").length]).toEqual([0, 1, 1]);
    expect(await checkout.json("doctor")).toMatchObject({ findings: [] });
  });

  test.each(["copilot", "gemini"])("the real %s is bounced once for a ritual that it can do", async (client) => {
    const { checkout } = await sharedWithAda([client]);
    const [, , bounce] = await CLIENTS[client].run(workplace(checkout), "Look around.", [
      { run: "ls" },
      { say: "Done." },
      { run: 'agents status --task "Look around"' },
      sayBox,
    ]);
    expect(bounce).toContain("agents status --task");
    expect(await checkout.json("list", "--all")).toContainEqual(
      expect.objectContaining({ client, task: "Look around" }),
    );
  });

  test.each(["copilot", "opencode"])(
    "a subagent of the real %s speaks for itself, in its parent's group",
    async (client) => {
      const { run, delegate } = CLIENTS[client];
      const checkout = await checkoutOn(machine, { clients: [client], settings: { ritual: { mode: "remind" } } });
      await run(workplace(checkout), "Delegate.", [
        delegate,
        { run: "agents set-task Help" },
        { say: "Helped." },
        { run: "agents set-task Lead" },
        { say: "Done." },
      ]);
      const events = await checkout.events();
      const [root, child] = events.filter(({ type }) => type === "session.started");
      expect(child).toMatchObject({ source: "subagent" });
      const setBy = (task) => events.find((event) => event.task === task)?.instance_id;
      expect(["Lead", "Help"].map(setBy)).toEqual([root.instance_id, child.instance_id]);
    },
  );

  test.each(Object.keys(CLIENTS))("the real %s goes on when the hook crashes, and when it is gone", async (client) => {
    const checkout = await checkoutOn(machine, { clients: ["claude-code", client] });
    renameSync(machine.hook, `${machine.hook}.whole`);
    try {
      writeFileSync(machine.hook, "#!/bin/sh\necho panic >&2\nexit 134\n", { mode: 0o755 });
      await CLIENTS[client].run(workplace(checkout), "Write.", [
        { write: "crashed.txt", content: "written\n" },
        () => {
          rmSync(machine.hook);
          return { write: "gone.txt", content: "written\n" };
        },
        { say: "Done." },
      ]);
    } finally {
      renameSync(`${machine.hook}.whole`, machine.hook);
    }
    expect([checkout.read("crashed.txt"), checkout.read("gone.txt")]).toEqual(["written\n", "written\n"]);
  });
});
