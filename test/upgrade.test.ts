import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../package.json";
import { checkoutOn } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";

const [machine, developer] = [new Machine().withAgents(), new Machine()];

/** A checkout as the last release left it, as far as an upgrade looks: a hook that gives that version, and format 3. */
async function oldCheckout() {
  const checkout = await checkoutOn(machine);
  rmSync(machine.hook);
  writeFileSync(machine.hook, "#!/bin/sh\necho abreast 0.2.0+0123456789ab\n");
  chmodSync(machine.hook, 0o755);
  checkout.write({ ".git/abreast/format": "3\n" });
  return checkout;
}

test.each(["list", "doctor"])("agents %s, as the first command of a release, replaces the hook", async (command) => {
  const checkout = await oldCheckout();
  const stderr = `[info] Replaced the hook of Abreast 0.2.0 with this one, ${version}. Agents can go on.\n`;
  expect(await checkout.agents(command)).toMatchObject({ code: 0, stderr });
  expect(await checkout.must([machine.hook, "--version"])).toStartWith(`abreast ${version}+`);
  expect(await checkout.agents(command)).toMatchObject({ code: 0, stderr: "" });
});

test("where the hook cannot be replaced, a command says so and leaves the state to the old hook", async () => {
  const checkout = await oldCheckout();
  const lock = join(machine.hook, "../install.lock");
  rmSync(lock);
  mkdirSync(lock);
  const stderr = expect.stringMatching(/could not replace the hook of 0\.2\.0.*to run agents init once/s);
  expect(await checkout.agents("reconcile")).toMatchObject({ code: 1, stderr });
  expect(checkout.read(".git/abreast/format")).toBe("3\n");
  expect(readFileSync(machine.hook, "utf8")).toContain("0.2.0");

  checkout.write({ ".git/abreast/format": "4\n" });
  expect(await checkout.agents("list")).toMatchObject({ code: 0, stderr });
  rmSync(lock, { recursive: true });
});

test("the launcher uses the installed program only for the sources that it was compiled from", async () => {
  const mark = 'if (process.argv[2] === "--launched-by") console.error("tried");\n';
  const [ours, other] = [developer.release("1.0.0", mark), developer.release("1.0.0")];
  const repo = await developer.repository();
  await repo.must([ours, "init", "claude-code"]);
  const { ino } = statSync(developer.hook);
  /** A run from source reads the version afresh. */
  const setVersion = (launcher: string, version: string): void => {
    const manifest = join(launcher, "../../../../package.json");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace(/"version": ".*?"/, `"version": "${version}"`));
  };
  const withoutBun = { env: { PATH: "/nowhere" } };
  rmSync(join(ours, "../../../../node_modules/@oven"));
  expect(await repo.run([ours, "--version"], withoutBun)).toEqual({ code: 0, stdout: "1.0.0\n", stderr: "tried\n" });

  // Neither another copy with the same number, nor an older one, takes the hook's place.
  expect(await repo.run([other, "list"])).toMatchObject({ code: 0, stderr: "tried\n" });
  setVersion(other, "0.9.0");
  expect(await repo.must([other, "--version"])).toBe("0.9.0\n");
  await repo.must([other, "list"]);
  expect(statSync(developer.hook).ino).toBe(ino);

  setVersion(ours, "1.0.1");
  expect((await repo.run([ours, "list"])).stderr).toContain("Replaced the hook of Abreast 1.0.0 with this one, 1.0.1");
});
