// On a file system that ignores case and Unicode form, as macOS's does. Elsewhere, ABREAST_TEST_FOLDING_DIR can name one.
import { expect, test } from "bun:test";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Checkout, checkoutOn } from "./support/checkout.ts";
import { Folder, Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();
const place = process.env.ABREAST_TEST_FOLDING_DIR;
const ignoresCase = place !== undefined || existsSync(machine.root.toUpperCase());

test.skipIf(!ignoresCase)("a file is one file however it is spelled, and a change of case is a rename", async () => {
  const files = { "button.tsx": "1\n2\n3\n", "card.tsx": "card\n", "own.tsx": "own\n", "src/a.ts": "a\n" };
  const origin = await checkoutOn(machine, { files: files as never });
  const folder = new Folder(machine, mkdtempSync(join(place ?? machine.root, "folding-")));
  await folder.git("clone", "--quiet", origin.path, ".");
  await folder.init("claude-code");
  const checkout = new Checkout(machine, folder.path);
  const [ada, bo] = await checkout.sessions(2);

  await ada.shell("git mv button.tsx Button.tsx");
  await ada.edit("Button.tsx", "2", "ada");
  renameSync(checkout.at("card.tsx"), checkout.at("Card.tsx"));
  await ada.edit("Card.tsx", "card", "ada's card");
  await ada.edit("SRC/A.ts", "a", "ada");
  expect((await bo.requestShell("rm -rf SRC")).refusal).toContain(ada.label);
  expect((await bo.requestShell("rm Src/A.TS")).refusal).toContain(ada.label);
  expect(await ada.agents("commit", "-m", "Rename")).toMatchObject({ code: 0 });
  expect(await checkout.git("ls-files")).toBe("Button.tsx\ncard.tsx\nown.tsx\nsrc/a.ts\n");
  expect(await checkout.git("status", "--short")).toBe("");

  await checkout.git("mv", "own.tsx", "Own.tsx");
  expect(await checkout.agents("discard", "person")).toMatchObject({ code: 0 });
  expect([checkout.read("own.tsx"), await checkout.git("status", "--short")]).toEqual(["own\n", ""]);

  await checkout.git("config", "core.precomposeUnicode", "true");
  checkout.write({ "café.md": "old\n" });
  await checkout.commitAll();
  renameSync(checkout.at("café.md"), checkout.at("cafe\u0301.md"));
  await ada.edit("cafe\u0301.md", "old", "new");
  expect(await ada.agents("commit", "-m", "Edit")).toMatchObject({ code: 0 });
  expect(await checkout.git("show", "--format=", "--name-status")).toBe('M\t"caf\\303\\251.md"\n');
  rmSync(folder.path, { recursive: true });
});
