import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tryFlock } from "../src/flock.ts";
import { initialiseStore, Store } from "../src/index.ts";
import { systemDisk } from "../src/system-disk.ts";
import { ALWAYS_SEAL } from "./support/fixture.ts";
import { emitCall, holders, tagsOf } from "./support/holders.ts";

const scratch = mkdtempSync(join(tmpdir(), "abreast-store-"));
afterAll(() => rmSync(scratch, { recursive: true }));

test("all state is its owner's alone", () => {
  const dir = join(scratch, "state");
  initialiseStore(dir);
  const store = new Store(dir, holders, ALWAYS_SEAL);
  store.spool().leave({});
  store.publish((draft) => emitCall(draft, { tag: "a" }), { deadline: 0 });
  store.drain(0);
  initialiseStore(dir);

  expect(tagsOf(store.events())).toEqual(["a"]);
  for (const name of [".", ...readdirSync(dir, { recursive: true, encoding: "utf8" })]) {
    const stat = statSync(join(dir, name));
    expect([name, stat.mode & 0o777]).toEqual([name, stat.isDirectory() ? 0o700 : 0o600]);
  }
});

test("a lock has one holder, and is freed by that holder's death", async () => {
  const path = join(scratch, "lock");
  const script = `
    const { systemDisk } = await import(${JSON.stringify(join(import.meta.dir, "../src/system-disk.ts"))});
    console.log(systemDisk.lock(${JSON.stringify(path)}, 0) ? "held" : "busy");
    await Bun.stdin.text();`;
  const holder = Bun.spawn([process.execPath, "-e", script], { stdin: "pipe" });
  const { value } = await holder.stdout.getReader().read();
  expect(Buffer.from(value ?? []).toString()).toBe("held\n");
  expect(systemDisk.lock(path, Date.now() + 20)).toBeUndefined();
  expect(systemDisk.lockExisting(path)).toBeUndefined();

  holder.kill("SIGKILL");
  await holder.exited;
  const lock = systemDisk.lockExisting(path);
  expect(lock).toBeDefined();
  lock?.release();
});

test("a lock that fails is told from one that is busy", () => {
  expect(() => tryFlock(-1, "a closed file")).toThrow(expect.objectContaining({ code: "NO_LOCKS" }));
});

test("what is absent reads as nothing", () => {
  const path = join(scratch, "absent");
  expect(systemDisk.read(path) ?? systemDisk.read(scratch) ?? systemDisk.lockExisting(path)).toBeUndefined();
  expect(systemDisk.list(path)).toEqual([]);
});
