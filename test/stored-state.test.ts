import { expect, test } from "bun:test";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

// Never make this fixture again: it stands for the states that users already have. A new format gets one of its own.
const FIXTURE = join(import.meta.dir, "fixtures/state-format-3");

const machine = new Machine().withAgents();

test("a state stored in format 3 is read, guarded by and added to", async () => {
  const checkout = await checkoutOn(machine);
  cpSync(join(FIXTURE, "abreast"), checkout.state, { recursive: true });
  checkout.write({ "src/a.ts": "opal's work\n", "src/b.ts": "aspen's work\n" });
  const stored = Bun.JSONL.parse(readFileSync(join(FIXTURE, "events.ndjson"), "utf8"));

  expect(await checkout.events()).toEqual(stored);
  expect(await checkout.json("ledger", "verify")).toMatchObject({ events: 22, ready_rows: 4, diagnostics: [] });
  expect(await checkout.holders()).toEqual({ "src/a.ts": "opal", "src/b.ts": "aspen" });

  const newcomer = await checkout.newcomer().begin();
  expect((await newcomer.requestShell("git reset --hard")).refusal).toContain("src/b.ts");
  expect(await checkout.must(["agents", "diff", "opal"])).toEndWith("-a\n+opal's work\n");
  expect((await checkout.events({ drainedOnly: true })).slice(0, stored.length)).toEqual(stored);
  expect((await checkout.json("ledger", "verify")).diagnostics).toEqual([]);
});
