import { expect, setSystemTime, test } from "bun:test";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tidy, workspaceAt } from "@abreast/engine";
import { findCheckout } from "@abreast/git";
import { Checkout, checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { ADAS, BOS, changesOf } from "./support/shared-file.ts";
import { killedAt, strace } from "./support/strace.ts";

// Never make these fixtures again: they stand for the states that users already have. A new format gets one of its own.
const WHOLE_FILES = join(import.meta.dir, "fixtures/state-format-3");
const SHARED_FILES = join(import.meta.dir, "fixtures/state-shared-files");
const RELEASE = join(import.meta.dir, "fixtures/state-0.2");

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

const [ADA, BO] = ["a", "b"].map((last) => `00000000-0000-4000-8000-00000000000${last}`);

/** With `-m` the files are new, so what 0.2 would list for 14 days has not expired. */
async function leftByRelease(fixture = RELEASE) {
  const checkout = new Checkout(machine, machine.folder().path);
  await checkout.must([Bun.which("tar"), "-xmzf", join(fixture, "checkout.tar.gz"), "--no-same-owner"], {
    env: { PATH: process.env.PATH },
  });
  await checkout.init("claude-code");
  return checkout;
}

test("what 0.2 stored opens whole, by hooks that migrate it at the same time", async () => {
  const checkout = await leftByRelease();
  // A newer branch of 0.2's has the same lines as `review`, and so is not applied.
  const entry = (await checkout.git("reflog", "-1", "--format=%gs", "review")).trim();
  const later = { env: { GIT_COMMITTER_DATE: "2099-01-01T00:00:00Z" } };
  await checkout.must(["git", "update-ref", "-m", entry, "refs/heads/again", "review"], later);
  const [ada, bo] = [ADA, BO].map((id) => checkout.newcomer({ id }));
  const [, { context }] = await Promise.all([ada.prompt(), bo.prompt(), checkout.newcomer().start()]);
  expect(context).toContain("Please keep two() as it is");
  expect(context).toContain("`agents restore lost.ts`");

  const stored = Bun.JSONL.parse(readFileSync(join(RELEASE, "events.ndjson"), "utf8"));
  const events = await checkout.events();
  expect(events.slice(0, stored.length)).toEqual(stored);
  expect(events.filter(({ type }) => type === "state.migrated")).toHaveLength(1);
  expect(checkout.read(".git/abreast/format")).toBe("4\n");
  expect(await changesOf(checkout, "person")).toEqual(["-notes", "+notes by the person"]);
  expect(await checkout.json("branch")).toMatchObject([{ name: "review", target: "main", files: ["review.ts"] }]);
  expect(await checkout.must(["agents", "who", "generated.ts"])).toMatch(/agent-bo.*inferred/);

  setSystemTime(Date.now() + 60 * 60 * 1000);
  tidy(workspaceAt(findCheckout(checkout.path), console.warn));
  setSystemTime();
  expect(checkout.has(".git/abreast/authors")).toBe(false);
  rmSync(checkout.at("dist"), { recursive: true });
  const listing = await checkout.must(["agents", "restore"]);
  expect(listing).toMatch(/lost.ts .* lost, work of agent-bo/);
  expect(listing).toMatch(/tried.ts .* discarded, work of agent-ada/);
  await checkout.must(["agents", "restore", "--all"]);
  expect(checkout.read("dist/settings.txt")).toBe("ignored, and ada's\n");
  expect(await Bun.file(checkout.at("logo.png")).bytes()).toEqual(Uint8Array.of(0, 9, 9));
  expect(await changesOf(checkout, "ada")).toEqual([...ADAS, "+in review", "-tried", "+tried by ada"]);
  expect(await changesOf(checkout, "bo")).toEqual([...BOS, "+generated", "-two", "+two by bo"]);
  expect((await checkout.json("ledger", "verify")).diagnostics).toEqual([]);
});

test("what 0.1 stored opens whole, by the first command", async () => {
  const checkout = await leftByRelease(join(import.meta.dir, "fixtures/state-0.1"));
  const listing = await checkout.must(["agents", "restore"]);
  expect(listing).toMatch(/src\/b.ts .* lost, work of agent-bo/);
  expect(listing).toMatch(/src\/free.ts .* discarded, work of agent-ada/);
  expect((await checkout.newcomer({ id: BO }).prompt()).context).toContain("Please keep it as it is");
  await checkout.must(["agents", "restore", "--all"]);
  expect(await changesOf(checkout, "ada")).toEqual(["-a", "+ada's work", "-free", "+thrown away"]);
  expect(await changesOf(checkout, "bo")).toEqual(["-b", "+bo's work"]);
  expect(await checkout.must(["agents", "restore"])).toStartWith("Nothing to restore");
});

test.skipIf(!strace)("a migration that is killed at any write is made again, once", async () => {
  const checkout = await leftByRelease();
  let kills = 0;
  for (const syscall of ["rename,renameat,renameat2", "fsync,fdatasync", "unlink,unlinkat"]) {
    for (const nth of [1, 2]) {
      kills += Number(
        (await checkout.run([...killedAt(syscall, nth), join(machine.bin, "agents"), "reconcile"])).code !== 0,
      );
    }
  }
  expect(kills).toBeGreaterThan(2);
  expect((await checkout.must(["agents", "restore"])).match(/(lost|discarded), work of/g)).toHaveLength(3);
  expect(await changesOf(checkout, "ada")).toEqual([...ADAS, "+in review"]);
});
