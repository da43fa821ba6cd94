import { describe, expect, test } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { addHook, changedLines, LIST, replace, stateOf, succeed, twoSessions } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

async function sharedFile(options = {}, on = machine) {
  const scene = await twoSessions(on, options);
  await replace(scene.ada, "list.txt", "two", "ADA");
  await replace(scene.bo, "list.txt", "three", "BO");
  return scene;
}

describe("agents commit", () => {
  test("takes the caller's lines, new files, deletions and modes, and leaves the files alone", async () => {
    const { checkout, ada, bo } = await sharedFile({ files: { "run.sh": "true\n" } });
    await ada.write('new/a "b"\tü.txt', "new\n");
    await bo.write("bo.txt", "bo\n");
    await succeed(ada, "rm other.txt && chmod +x run.sh && ln -s list.txt link");
    const files = checkout.snapshot();

    const said = await succeed(ada, "agents commit -m 'Add things' -m 'And why.'");
    expect(said).toMatch(/^Committed \w{7} on "main": "Add things"/);
    expect(await checkout.git("log", "-1", "--format=%an <%ae>%n%B")).toBe(
      "Ada <ada@example.com>\nAdd things\n\nAnd why.\n\n",
    );
    expect(await checkout.git("show", "HEAD:list.txt")).toBe(LIST.replace("two", "ADA"));
    expect((await checkout.git("show", "--format=", "--summary")).trim().split("\n ")).toEqual([
      "create mode 120000 link",
      'create mode 100644 "new/a \\"b\\"\\t\\303\\274.txt"',
      "delete mode 100644 other.txt",
      "mode change 100644 => 100755 run.sh",
    ]);
    expect(checkout.snapshot()).toEqual(files);
    expect(await checkout.git("status", "--short")).toBe(" M list.txt\n?? bo.txt\n");
    expect((await ada.agents("diff")).stdout).toBe("");
    expect(changedLines((await bo.agents("diff", "list.txt")).stdout)).toEqual(["-three", "+BO"]);
  });

  test("takes only the paths named, from a subfolder too", async () => {
    const { checkout, ada } = await sharedFile();
    await ada.write("src/a.ts", "a\n");
    await succeed(ada, "cd src && agents commit -m Part -- .");
    expect(await checkout.git("show", "--format=", "--name-only")).toBe("src/a.ts\n");
  });

  test("leaves out the lines of an author who has released the file", async () => {
    const { checkout, ada, bo } = await twoSessions(machine, { files: { "index.ts": "export {};\n" } });
    await ada.write("a.ts", "export const a = 1;\n");
    await replace(ada, "index.ts", "export {};\n", 'export {};\nexport * from "./a";\n');
    await ada.agents("release");
    await replace(bo, "index.ts", "export {};\n", "// Bo\nexport {};\n");
    await succeed(bo, "agents commit -m Bo");
    expect(changedLines(await checkout.git("show"))).toEqual(["+// Bo"]);
  });

  test("takes by name the lines that an author in a turn has released, and no others", async () => {
    const { checkout, ada, bo } = await twoSessions(machine, { files: { "index.ts": "export {};\n" } });
    for (const path of ["given.ts", "kept.ts"]) await ada.write(path, `// ${path}\n`);
    await ada.agents("release", "given.ts");
    expect(await bo.agents("commit", ada.name, "-m", "All")).toMatchObject({ code: 1 });
    await succeed(bo, `agents commit ${ada.name} -m Given -- given.ts`);
    expect(changedLines(await checkout.git("show"))).toEqual(["+// given.ts"]);
  });

  test("gives each its own dependency in package.json", async () => {
    const manifest = (dependencies) => `${JSON.stringify({ dependencies }, null, 2)}\n`;
    const { checkout, ada, bo } = await twoSessions(machine, { files: { "package.json": manifest({ a: "1" }) } });
    for (const [session, name] of [
      [ada, "left"],
      [bo, "right"],
    ] as const) {
      await succeed(session, `npm pkg set dependencies.${name}=1`);
    }
    await succeed(bo, "agents commit -m Right");
    expect(await checkout.git("show", "HEAD:package.json")).toBe(manifest({ a: "1", right: "1" }));
    await succeed(ada, "agents commit -m Left");
    expect(await checkout.git("status", "--short")).toBe("");
  });

  test("says what it took by inference, and what it left that may be the caller's", async () => {
    const { checkout, ada, bo } = await twoSessions(machine, { files: { "make.sh": "echo made > made.txt\n" } });
    await succeed(ada, "sh make.sh");
    const calls = [await ada.requestShell("./one"), await bo.requestShell("./two")];
    checkout.write({ "either.txt": "either\n" });
    for (const call of calls) await call.succeed();
    const said = await succeed(ada, "agents commit -m Made --no-inferred -- . made.txt");
    expect(said).toMatch(/inference.*"made.txt"/);
    expect(said).toMatch(/Left out.*"either.txt"/);
    await succeed(ada, "agents commit unknown -m Either -- either.txt");
    expect(await checkout.git("status", "--short")).toBe("");
  });

  test("a person commits their own lines, or anyone's by name", async () => {
    const { checkout, ada, bo } = await sharedFile();
    checkout.edit("list.txt", "eight", "PERSON");
    await checkout.must(["agents", "commit", "person", "-m", "Mine"]);
    expect(changedLines(await checkout.git("show"))).toEqual(["-eight", "+PERSON"]);
    await checkout.must(["agents", "commit", ada.name, bo.label, "-m", "Theirs"]);
    expect(await checkout.git("status", "--short")).toBe("");
  });

  test("several at once all land", async () => {
    const { checkout, ada, bo } = await sharedFile();
    const [cy, di] = await checkout.sessions(2);
    await replace(cy, "list.txt", "four", "CY");
    await di.write("di.txt");
    const results = await Promise.all([ada, bo, cy, di].map((session) => session.agents("commit", "-m", session.name)));
    expect(results).toMatchObject(Array(4).fill({ code: 0 }));
    expect(await checkout.git("rev-list", "--count", "HEAD")).toBe("5\n");
    expect(await checkout.git("status", "--short")).toBe("");
  });

  test("starts again on top of a plain commit that got in first", async () => {
    const { checkout, ada } = await sharedFile();
    const git = `env -u GIT_INDEX_FILE git -C "${checkout.path}"`;
    addHook(checkout, "pre-commit", `${git} log -1 | grep -q Plain || ${git} commit -qn --allow-empty -m Plain`);
    await succeed(ada, "agents commit -m Ada");
    expect(await checkout.git("log", "--format=%s")).toBe("Ada\nPlain\nWork\n");
  });
});

describe("what peers learn", () => {
  test("it is its session's commit, whatever other calls are open, and nobody hears of it", async () => {
    const { checkout, ada, bo } = await sharedFile();
    const [cy] = await checkout.sessions(1);
    await bo.read("other.txt");
    const open = [await cy.requestShell("./build"), await cy.requestShell("git commit --allow-empty")];
    expect((await ada.shell("agents commit -m Ada")).context).toBe("");
    await bo.write("bo.txt");
    await succeed(bo, "agents commit --branch topic -m Bo");
    await checkout.must(["agents", "reconcile"]);
    const heard = [await open[0].succeed(), await open[1].fail(), await ada.read(), await bo.read()];
    expect(heard.map(({ context }) => context).join("")).not.toContain("Abreast:");

    expect((await cy.shell("git commit --amend -m Cy")).refusal).toContain(`${ada.label} (in a turn) made`);
    expect((await cy.shell("git branch -D topic")).refusal).toContain(`${bo.label} (in a turn) made`);
    expect((await ada.shell("git commit --amend -m Better")).refusal).toBeUndefined();
  });

  test("an author whose changes another committed is told, and has them again after a reset", async () => {
    const { ada, bo } = await sharedFile();
    await bo.stop("Done.", { stop_hook_active: true });
    expect((await ada.shell(`agents commit me ${bo.name} -m Both`)).context).toBe("");
    expect((await bo.prompt()).context).toMatch(new RegExp(`"list.txt" went into a commit .*${ada.label}`));
    await succeed(ada, "git reset -q HEAD^");
    expect(changedLines((await bo.agents("diff")).stdout)).toEqual(["-three", "+BO"]);
  });

  test("a commit on a branch that a peer switched to is confirmed", async () => {
    const { ada, bo } = await sharedFile();
    await bo.shell("git switch -qc feature");
    await succeed(bo, "git switch -qc feature");
    await succeed(ada, "agents commit --branch aside -m Ada");
    await ada.write("more.txt");
    expect((await ada.shell("agents commit -m Ada")).refusal).toMatch(/stopped this once.*"feature"/s);
    expect(await succeed(ada, "agents commit -m Ada")).toContain('on "feature"');
  });
});

describe("the shared index", () => {
  test("keeps what others have staged, in the same file too", async () => {
    const { checkout, ada, bo } = await twoSessions(machine);
    await replace(bo, "list.txt", "eight\n", "eight\nBO\n");
    await bo.write("bo.txt", "bo\n");
    await checkout.git("add", "--all");
    await replace(bo, "list.txt", "one", "UNSTAGED");
    await replace(ada, "list.txt", "BO\n", "BO\nADA\n");
    await succeed(ada, "agents commit -m Ada");
    expect(await checkout.git("show", "HEAD:list.txt")).toBe(`${LIST}ADA\n`);
    expect(changedLines(await checkout.git("diff", "--cached"))).toEqual(["+bo", "+BO"]);
    expect(changedLines(await checkout.git("diff"))).toEqual(["-one", "+UNSTAGED"]);
  });

  test("does not keep the committer's own earlier version staged", async () => {
    const { checkout, ada, bo } = await twoSessions(machine);
    await replace(ada, "list.txt", "two\n", "two\ndraft\n");
    await ada.write("new.txt", "draft\n");
    await checkout.git("add", "--all");
    await replace(ada, "list.txt", "draft", "final");
    await replace(ada, "new.txt", "draft", "final");
    await replace(bo, "list.txt", "seven", "BO");
    await succeed(ada, "agents commit -m Ada");
    expect(await checkout.git("diff", "--cached")).toBe("");
  });
});

describe("a kill", () => {
  async function expectWhole(checkout, ada, commits) {
    const again = await ada.agents("commit", "-m", "Again");
    expect(again.code).toBe(commits === 2 ? 1 : 0);
    expect(await checkout.git("rev-list", "--count", "HEAD")).toBe("2\n");
    expect(await checkout.git("diff", "--cached")).toBe("");
    expect(changedLines(await checkout.git("diff"))).toEqual(["-three", "+BO"]);
    expect(checkout.has(".git/index.lock")).toBe(false);
  }

  /** Starts a commit, and lets a hook hold it at one point until `kill` has been called. */
  async function killAt(hook, condition, kill) {
    const { checkout, ada } = await sharedFile();
    const [held, go] = [checkout.at(".git/held"), checkout.at(".git/go")];
    const hold = `ps -o pgid= $$ > "${held}.tmp"; mv "${held}.tmp" "${held}"; until [ -e "${go}" ]; do sleep 0.02; done`;
    addHook(checkout, hook, `if ${condition}; then ${hold}; fi`);
    const env = { ...machine.env, ...ada.shellEnv, PATH: `${machine.bin}:${process.env.PATH}` };
    const command = Bun.spawn(["agents", "commit", "-m", "Ada"], { cwd: checkout.path, env, detached: true });
    while (!checkout.has(".git/held") && command.exitCode === null) await Bun.sleep(10);
    kill(command.pid, Number(checkout.read(".git/held")));
    await command.exited;
    checkout.write({ ".git/go": "" });
    return { checkout, ada };
  }

  test("during a hook leaves it not done", async () => {
    const { checkout, ada } = await killAt("commit-msg", "true", (command) => process.kill(-command, "SIGKILL"));
    await expectWhole(checkout, ada, 1);
  });

  test.each(["prepared", "committed"])("of the command when the ref is %s leaves it done", async (state) => {
    const kill = (command) => process.kill(-command, "SIGKILL");
    const { checkout, ada } = await killAt("reference-transaction", `[ $1 = ${state} ]`, kill);
    while (checkout.has(".git/index.lock")) await Bun.sleep(10);
    expect(await checkout.git("status", "--short")).toBe(" M list.txt\n");
    await expectWhole(checkout, ada, 2);
  });

  test("of every process between the ref and the index is finished by the next command", async () => {
    const { checkout, ada } = await killAt("reference-transaction", "[ $1 = committed ]", (...groups) => {
      for (const group of groups) process.kill(-group, "SIGKILL");
    });
    await expectWhole(checkout, ada, 2);
  });
});

describe("repositories", () => {
  test("with no commit yet", async () => {
    const { checkout, ada, bo } = await twoSessions(machine, { isUnborn: true });
    await ada.write("ada.txt");
    await bo.write("bo.txt");
    await succeed(ada, "agents commit -m First");
    expect(await checkout.git("ls-tree", "--name-only", "HEAD")).toBe("ada.txt\n");
    expect(await checkout.git("status", "--short")).toBe("?? bo.txt\n");
  });

  test("with a detached HEAD", async () => {
    const { checkout, ada } = await sharedFile();
    await checkout.git("switch", "--quiet", "--detach");
    expect(await succeed(ada, "agents commit -m Ada")).toContain("detached HEAD");
    expect(changedLines(await checkout.git("diff", "main", "HEAD"))).toEqual(["-two", "+ADA"]);
  });

  async function commitsAndBranches(on, flag) {
    const { checkout, ada, bo } = await sharedFile({ initFlags: [flag] }, on);
    await succeed(bo, "agents commit --branch topic -m Bo");
    await succeed(ada, "agents commit -m Ada");
    await bo.write("more.txt", "more\n");
    await succeed(bo, "agents commit --branch topic -m More");
    expect(changedLines(await checkout.git("show"))).toEqual(["-two", "+ADA"]);
    expect(changedLines(await checkout.git("diff", "main...topic"))).toEqual(["-three", "+BO", "+more"]);
  }

  test("with SHA-256", () => commitsAndBranches(machine, "--object-format=sha256"));

  const { ABREAST_TEST_GIT } = process.env;
  const newer = new Machine().withAgents();
  test.skipIf(!ABREAST_TEST_GIT)("with reftable (needs ABREAST_TEST_GIT)", () => {
    rmSync(join(newer.bin, "git"));
    symlinkSync(`${ABREAST_TEST_GIT}`, join(newer.bin, "git"));
    return commitsAndBranches(newer, "--ref-format=reftable");
  });

  test("with line-end conversion and a clean filter", async () => {
    const { checkout, ada, bo } = await twoSessions(machine, { files: { "dos.txt": "a\r\nb\r\n" } });
    await checkout.git("config", "core.autocrlf", "true");
    await checkout.git("config", "filter.mask.clean", "sed s/secret/MASK/");
    await checkout.git("config", "filter.mask.smudge", "sed s/MASK/secret/");
    checkout.write({ ".git/info/attributes": "list.txt filter=mask\n" });
    rmSync(checkout.at("list.txt"));
    await checkout.git("checkout", "list.txt");
    await replace(ada, "list.txt", "two", "secret");
    await replace(ada, "dos.txt", "b", "c");
    await replace(bo, "list.txt", "six", "BO");
    await succeed(ada, "agents commit -m Ada");
    expect(await checkout.git("show", "HEAD:list.txt")).toBe(LIST.replace("two", "MASK"));
    expect(await checkout.git("show", "HEAD:dos.txt")).toBe("a\r\nc\r\n");
    await succeed(bo, "agents commit -m Bo");
    expect(await checkout.git("status", "--short")).toBe("");
  });

  test.skipIf(!Bun.which("ssh-keygen"))("that sign their commits", async () => {
    const { checkout, ada } = await sharedFile();
    const key = checkout.at(".git/key");
    const settings = { "commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key };
    for (const setting of Object.entries(settings)) await checkout.git("config", ...setting);
    const before = await stateOf(checkout);
    expect((await ada.shell("agents commit -m Ada")).result.stderr).toContain("Git could not make the commit");
    expect(await stateOf(checkout)).toEqual(before);
    await checkout.must([`${Bun.which("ssh-keygen")}`, "-q", "-t", "ed25519", "-N", "", "-f", key]);
    await succeed(ada, "agents commit -m Ada");
    expect(await checkout.git("cat-file", "commit", "HEAD")).toContain("BEGIN SSH SIGNATURE");
  });
});

test("a message is the same however its file was saved", async () => {
  const { checkout } = await twoSessions(machine);
  const text = "Größe\n\n# Why\n";
  const forms = [
    `\ufeff${text.replaceAll("\n", " \r\n")}\r\n`,
    text.replaceAll("\n", "\r"),
    Buffer.from(`\ufeff${text}`, "utf16le"),
    Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  for (const [at, form] of [...forms, undefined].entries()) {
    checkout.write({ "list.txt": `${at}\n`, ".git/message": form ?? "" });
    await checkout.must(["agents", "commit", "person", "-F", form ? ".git/message" : "-"], { stdin: text });
    expect(await checkout.git("log", "-1", "--format=%B")).toBe(`${text}\n`);
  }
});

test("bad input is a clear error, and changes nothing", async () => {
  const { checkout, ada, bo } = await sharedFile();
  const [idle] = await checkout.sessions(1);
  await ada.write("new.txt", "a\nb\n");
  await replace(bo, "new.txt", "a\n", "a\nbetween\n");
  checkout.write({ ".git/latin": Buffer.from("Größe", "latin1") });
  const before = await stateOf(checkout);
  const cases = [
    [ada, [], 2, /-m TEXT/],
    [ada, ["-m", " \n"], 2, /message is empty/],
    [ada, ["-m", "x", "-F", "-"], 2, /not both/],
    [ada, ["-F", "missing"], 1, /"missing" does not exist/],
    [ada, ["-F", ".git/latin"], 1, /not UTF-8/],
    [ada, ["nobody", "-m", "x"], 1, /"nobody"/],
    [ada, ["-m", "x", "--", "other.txt"], 1, /[Nn]othing to commit/],
    [ada, [bo.name, "-m", "x"], 1, /in a turn/],
    [idle, ["-m", "x"], 1, /[Nn]othing to commit/],
    [bo, ["-m", "x"], 1, new RegExp(`(?=.*${ada.name})(?=.*new.txt)(?=.*depend)`, "s")],
  ] as const;
  for (const [session, args, code, stderr] of cases) {
    expect(await session.agents("commit", ...args)).toMatchObject({ code, stderr: expect.stringMatching(stderr) });
  }
  expect(await stateOf(checkout)).toEqual(before);
});

test.each(["merge", "rebase", "cherry-pick"])("it declines during a %s", async (operation) => {
  const { checkout, ada } = await twoSessions(machine);
  for (const branch of ["side", "topic"]) {
    await checkout.git("switch", "--quiet", "--create", branch, "main");
    checkout.write({ "other.txt": `${branch}\n` });
    await checkout.commitAll();
  }
  await checkout.run(["git", operation, "side"]);
  await replace(ada, "list.txt", "two", "ADA");
  const before = await stateOf(checkout);
  expect((await ada.agents("commit", "-m", "x")).stderr).toContain(`A git ${operation} is in progress`);
  expect((await ada.agents("pull")).stderr).toContain(`A git ${operation} is in progress`);
  expect(await stateOf(checkout)).toEqual(before);
});
