import { expect, test } from "bun:test";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Checkout, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { changesOf } from "./support/shared-file.ts";

// Never make these fixtures again: they stand for the states that users already have. A new format gets one of its own.
const WHOLE_FILES = join(import.meta.dir, "fixtures/state-format-3");
const SHARED_FILES = join(import.meta.dir, "fixtures/state-shared-files");

const machine = new Machine().withAgents();

test("a state stored in format 3 is read, guarded by and added to", async () => {
  const checkout = await checkoutOn(machine);
  cpSync(join(WHOLE_FILES, "abreast"), checkout.state, { recursive: true });
  checkout.write({ "src/a.ts": "opal's work\n", "src/b.ts": "aspen's work\n" });
  const stored = Bun.JSONL.parse(readFileSync(join(WHOLE_FILES, "events.ndjson"), "utf8"));

  expect(await checkout.events()).toEqual(stored);
  expect(await checkout.json("ledger", "verify")).toMatchObject({ events: 22, ready_rows: 4, diagnostics: [] });
  expect(await checkout.holders()).toEqual({ "src/a.ts": "opal", "src/b.ts": "aspen" });

  const newcomer = await checkout.newcomer().begin();
  expect((await newcomer.requestShell("git reset --hard")).refusal).toContain("src/b.ts");
  expect(await checkout.must(["agents", "diff", "opal"])).toEndWith("-a\n+opal's work\n");
  expect((await checkout.events({ drainedOnly: true })).slice(0, stored.length)).toEqual(stored);
  expect((await checkout.json("ledger", "verify")).diagnostics).toEqual([]);
});

test("a state with shared files keeps each line's author, and what was discarded", async () => {
  const { committed, working } = await Bun.file(join(SHARED_FILES, "files.json")).json();
  const checkout = new Checkout(machine, (await machine.repository(committed)).path);
  // The records name the commit that they start from, so it must be made with the same id.
  const env = { GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" };
  await checkout.git("symbolic-ref", "HEAD", "refs/heads/main");
  await checkout.git("add", "--all");
  await checkout.must(["git", "commit", "--quiet", "--message", "Start"], { env });
  await checkout.init("claude-code");
  cpSync(join(SHARED_FILES, "abreast"), checkout.state, { recursive: true });
  checkout.write(working);
  rmSync(checkout.at("old.ts"));
  const stored = Bun.JSONL.parse(readFileSync(join(SHARED_FILES, "events.ndjson"), "utf8"));

  expect((await checkout.events()).slice(0, stored.length)).toEqual(stored);
  expect(await changesOf(checkout, "ada")).toEqual([
    "-  return 1;",
    "+  return 'ada';",
    "-old",
    '-    "m": "1"',
    '+    "m": "1",',
    '+    "x": "2"',
  ]);
  expect(await changesOf(checkout, "person")).toEqual(["-notes", "+notes by the person"]);

  const newcomer = await checkout.newcomer().begin();
  expect((await newcomer.requestShell("git reset --hard")).refusal).toContain("app.ts");
  expect((await newcomer.edit("app.ts", "import", "export")).refusal).toBeUndefined();

  await checkout.must(["agents", "restore", "app.ts"]);
  expect(await changesOf(checkout, "cy")).toEqual(["+// cy was here"]);

  await checkout.must(["agents", "commit", "bo", "--message", "Two"]);
  expect(await checkout.git("show", "HEAD:app.ts")).toBe(committed["app.ts"].replace("return 2", "return 'bo'"));
  expect(JSON.parse(await checkout.git("show", "HEAD:package.json")).dependencies).toEqual({ m: "1", n: "3" });
  expect((await checkout.json("ledger", "verify")).diagnostics).toEqual([]);
});
