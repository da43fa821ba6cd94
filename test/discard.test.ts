import { expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
import { Machine } from "./support/machine.ts";
import { ADAS, APP, BOS, changesOf, FILES, sharing } from "./support/shared-file.ts";

const machine = new Machine().withAgents();

test("a discard takes one author's lines, files and modes, and restore puts them back around later work", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await ada.write("lib/new.sh", "new\n");
  await ada.shell("chmod +x lib/new.sh && rm notes.md");
  expect(await ada.shell("agents discard -- .  lib notes.md")).toMatchObject({ context: "", result: { code: 0 } });
  expect(await checkout.git("status", "--short")).toBe(" M app.ts\n");
  expect(checkout.has("lib")).toBe(false);
  expect((await bo.edit("app.ts", "import", "// top\nimport")).context).toBe("");

  expect(await ada.shell("agents restore --all")).toMatchObject({ context: "", result: { code: 0 } });
  expect(await changesOf(checkout, ada.name)).toEqual([...ADAS, "+new", "-notes"]);
  expect(await changesOf(checkout, bo.name)).toEqual(["+// top", ...BOS]);
  expect(statSync(checkout.at("lib/new.sh")).mode & 0o111).not.toBe(0);
  expect(await checkout.must(["agents", "restore"])).not.toContain("discarded");
});

test("a discard leaves in the index only what others had staged", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await ada.write("new.ts");
  await checkout.git("add", "--all");
  await bo.edit("app.ts", "import", "// unstaged\nimport");
  await ada.agents("discard");
  expect(await checkout.git("status", "--short")).toBe("MM app.ts\n");
  expect(await checkout.git("show", ":app.ts")).toBe(APP.replace("return 2", "return 'bo'"));
});

test("an author whose work the person discards is told, and is not invited to restore it", async () => {
  const { checkout, ada } = await sharing(machine);
  await checkout.must(["agents", "discard", ada.name]);
  const { context } = await ada.read();
  expect(context).toContain('the person discarded your changes in "app.ts"');
  expect(context).not.toContain("restore");
  expect((await ada.agents("restore", "--all")).stdout).toBe("Nothing to restore.\n");
  expect(await checkout.must(["agents", "restore"])).toMatch(new RegExp(`app.ts .* discarded, work of ${ada.label}`));
  await checkout.must(["agents", "restore", "."]);
  expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
});

test("bad input is an error, and changes nothing", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  checkout.write({ "notes.md": "the user's\n" });
  const before = checkout.snapshot();
  for (const [who, args, code, text] of [
    [ada, [bo.name], 1, "may discard only its own"],
    [ada, ["person"], 1, "may discard only its own"],
    [ada, ["nobody"], 1, "neither a session's name nor a path"],
    [ada, ["--", "missing.ts"], 1, "no file or folder"],
    [ada, ["--", "../outside"], 1, "outside the checkout"],
    [ada, ["--", ""], 1, "outside the checkout"],
    [ada, ["notes.md"], 1, "nothing of"],
    [checkout, [], 2, "Say whose"],
  ]) {
    expect([args, await who.agents("discard", ...args)]).toMatchObject([
      args,
      { code, stderr: expect.stringContaining(text) },
    ]);
  }
  expect(checkout.snapshot()).toEqual(before);
});

test("a binary file is discarded, shown and restored whole", async () => {
  const [old, next] = [Uint8Array.of(0, 1, 255), Uint8Array.of(0, 2, 254)];
  const { checkout, ada } = await sharing(machine, { edited: false, files: { ...FILES, "logo.png": old } });
  checkout.write({ "dist/logo.png": next });
  await ada.shell("cp dist/logo.png logo.png");
  expect((await ada.agents("diff")).stdout).toContain("GIT binary patch");
  await ada.agents("discard");
  expect(await Bun.file(checkout.at("logo.png")).bytes()).toEqual(old);
  await ada.agents("restore", "logo.png");
  expect(await Bun.file(checkout.at("logo.png")).bytes()).toEqual(next);
});

test("a script that removes a peer's lines is undone without undoing what came after", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  const script = await bo.requestShell("./reset-app");
  checkout.edit("app.ts", "return 'ada'", "return 1");
  expect((await script.succeed()).context).toContain("`agents restore app.ts` brings it back");
  await bo.edit("app.ts", "import", "// top\nimport");
  await bo.agents("restore", "app.ts");
  expect([await changesOf(checkout, ada.name), await changesOf(checkout, bo.name)]).toEqual([
    ADAS,
    ["+// top", ...BOS],
  ]);
  expect((await ada.read()).context).toBe("");
});

test("a mode set outside any call comes back with the file", async () => {
  const { checkout, ada } = await sharing(machine, { edited: false });
  await ada.write("run.sh", "echo\n");
  chmodSync(checkout.at("run.sh"), 0o755);
  await ada.read();
  await checkout.git("clean", "-f");
  await ada.agents("restore", "run.sh");
  expect(statSync(checkout.at("run.sh")).mode & 0o777).toBe(0o755);
});

test("work lost with a worktree is restored in another", async () => {
  const { checkout } = await sharing(machine, { edited: false });
  await checkout.git("worktree", "add", "--quiet", "dist/side");
  const cy = await checkout.newcomer({ cwd: checkout.at("dist/side") }).begin();
  await cy.edit("app.ts", "return 1", "return 'ada'");
  await cy.end();
  await checkout.git("worktree", "remove", "--force", "dist/side");
  expect(await checkout.must(["agents", "restore"])).toMatch(/app.ts \(worktree side\).*lost/);
  await checkout.must(["agents", "restore", "app.ts"]);
  expect(await changesOf(checkout, cy.name)).toEqual(ADAS);
});

test("diff writes nothing, takes paths from a subfolder, and counts lines", async () => {
  const { checkout, ada } = await sharing(machine);
  await ada.write("lib/new.ts", "new\n");
  const state = () => checkout.must([Bun.which("find"), ".git", "-type", "f", "-printf", "%p %s\n"]);
  const before = await state();
  expect(await checkout.cd("lib").must(["agents", "diff", ada.name, ".", "--stat"])).toContain(
    "1 file changed, 1 insertion",
  );
  expect(await state()).toBe(before);
});

test("a file and a folder that took each other's place are discarded and restored, or nothing is", async () => {
  const { checkout, ada, bo } = await sharing(machine, { files: { ...FILES, "lib/x.ts": "x\n" } });
  await ada.shell("rm notes.md lib/x.ts && rmdir lib");
  await ada.write("notes.md/in.txt");
  await ada.write("lib");
  await bo.write("notes.md/bo.txt");
  const mixed = checkout.snapshot();
  expect(await ada.agents("discard")).toMatchObject({ code: 1, stderr: expect.stringContaining("notes.md/bo.txt") });
  expect(checkout.snapshot()).toEqual(mixed);

  await bo.agents("discard");
  const swapped = checkout.snapshot();
  expect(await ada.agents("discard")).toMatchObject({ code: 0 });
  expect(await checkout.git("status", "--short")).toBe("");
  expect(await ada.agents("restore", "--all")).toMatchObject({ code: 0 });
  expect(checkout.snapshot()).toEqual(swapped);
});

test.each([[["--all"]], [["app.ts", "app.ts"]]])(
  "restore %p undoes earlier discards, but no superseded try",
  async (calls) => {
    const { checkout, ada } = await sharing(machine);
    for (const top of ["// first try", "// second try"]) {
      await ada.agents("discard");
      await ada.edit("app.ts", "import", `${top}\nimport`);
    }
    await ada.agents("discard");
    for (const call of calls) await ada.agents("restore", call);
    expect(await changesOf(checkout, ada.name)).toEqual(["+// second try", ...ADAS]);
  },
);

test("restoring a shared loss keeps what a peer has written since, a new try at its own lines included", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await checkout.git("checkout", "app.ts");
  await bo.edit("app.ts", "return 1", "return 'taken'");
  expect(await ada.agents("restore", "app.ts")).toMatchObject({ code: 1, stderr: expect.stringContaining(bo.label) });

  await bo.edit("app.ts", "return 'taken'", "return 1");
  await bo.edit("app.ts", "return 2", "return 'anew'");
  expect(await ada.agents("restore", "app.ts")).toMatchObject({ code: 0 });
  expect(await changesOf(checkout, ada.name)).toEqual(ADAS);
  expect(await changesOf(checkout, bo.name)).toEqual(["-  return 2;", "+  return 'anew';"]);
});

test("the caller's own later try gives way, and a peer's edit beside it stays", async () => {
  const { checkout, ada, bo } = await sharing(machine);
  await checkout.git("checkout", "app.ts");
  await ada.edit("app.ts", "return 1", "return 'anew'");
  await bo.edit("app.ts", "import", "// top\nimport");
  await ada.agents("restore", "app.ts");
  expect([await changesOf(checkout, ada.name), await changesOf(checkout, bo.name)]).toEqual([
    ADAS,
    ["+// top", ...BOS],
  ]);
});

test("a file in the place of a folder that a peer removed depends on that removal", async () => {
  const { ada, bo } = await sharing(machine, { files: { ...FILES, "lib/x.ts": "x\n" } });
  await bo.shell("rm -r lib notes.md");
  for (const path of ["notes.md/in.txt", "lib"]) {
    await ada.write(path);
    const { stderr } = await ada.agents("commit", "-m", "Mine");
    expect(stderr).toContain(`In "${path}", the change of ${ada.label} depends on that of ${bo.label}`);
    expect(await ada.agents("diff")).toMatchObject({ code: 0, stderr: expect.stringContaining(bo.label) });
  }
  expect(await ada.agents("diff", "me", bo.name)).toMatchObject({ code: 0 });
});
