// An update under strain: a slow filter, a save at the worst moment, a kill at every step, and a full disk.
import { describe, expect, test } from "bun:test";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { addHook, changedLines, LIST, replace, stateOf, succeed, twoSessions } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";
import { linesOf, withUpstream } from "./support/upstream.ts";

const machine = new Machine().withAgents();
const PATH = `${machine.bin}:${process.env.PATH}`;
const strace = Bun.which("strace");
const UNSHARE = ["unshare", ...(process.getuid() === 0 ? [] : ["--map-current-user", "--keep-caps"]), "--mount"];
const canMount = Bun.which("unshare") !== null && Bun.spawnSync([...UNSHARE, "true"]).success;

/** A shell command that says that it has begun, and then waits until it is let go. Its paths are relative, as a project's may be. */
const HOLD = "touch .git/held; until [ -e .git/go ]; do sleep 0.02; done";

function start(session, ...command: string[]) {
  const env = { ...machine.env, ...session.shellEnv, PATH };
  return Bun.spawn(command, { cwd: session.checkout.path, env, detached: true, stdout: "pipe", stderr: "pipe" });
}

async function untilHeld(checkout, command) {
  while (!checkout.has(".git/held") && command.exitCode === null) await Bun.sleep(10);
  expect(command.exitCode).toBeNull();
}

/** What an update may leave only while it runs. */
function litterIn(checkout): string[] {
  const paths = [...new Bun.Glob("**").scanSync({ cwd: checkout.path, dot: true })];
  return paths.filter((path) =>
    /abreast-update|abreast\/updates\/|^\.git\/(index|HEAD|refs.*)\.lock|^[^.].*\.tmp$/.test(path),
  );
}

/** Upstream changes a shared file and a clean one, adds one and removes one. */
async function beforePull() {
  const scene = await withUpstream(machine, { files: { "old/gone.txt": "gone\n" } });
  await replace(scene.ada, "list.txt", "two", "ADA");
  await replace(scene.bo, "list.txt", "six", "BO");
  await scene.upstream.git("rm", "--quiet", "old/gone.txt");
  await scene.push({ "list.txt": LIST.replace("four", "UP"), "other.txt": "up\n", "new/file.txt": "new\n" });
  await scene.checkout.git("fetch", "--quiet");
  return scene;
}

/** Gives a way to put the checkout back as it is now, at the same path. */
function saved(checkout): () => void {
  const copy = machine.folder().path;
  cpSync(checkout.path, copy, { recursive: true });
  return () => {
    rmSync(checkout.path, { recursive: true });
    cpSync(copy, checkout.path, { recursive: true });
  };
}

describe("while a smudge filter keeps a pull waiting", () => {
  async function held() {
    const scene = await withUpstream(machine, { files: { ".gitattributes": "other.txt filter=slow\n" } });
    await scene.push({ "other.txt": "other\nup\n" });
    await scene.checkout.git("config", "filter.slow.smudge", `if [ ! -e .git/held ]; then ${HOLD}; fi; cat`);
    const pull = start(scene.ada, "agents", "pull");
    await untilHeld(scene.checkout, pull);
    return { ...scene, pull };
  }

  test("an edit of its files is told to try again, nothing else stalls, and the person's save is kept", async () => {
    const { checkout, bo, pull } = await held();
    expect((await bo.edit("other.txt", "other", "BO")).refusal).toMatch(/updates "other.txt".*Try again in a moment/s);
    await replace(bo, "list.txt", "six", "BO");
    await checkout.git("add", "list.txt");
    checkout.write({ "other.txt": "PERSON\nother\n", ".git/go": "" });

    expect(await pull.exited).toBe(0);
    expect(checkout.read("other.txt")).toBe("PERSON\nother\nup\n");
    expect(await checkout.git("status", "--short")).toBe("M  list.txt\n M other.txt\n");
    expect(changedLines((await checkout.agents("diff", "person")).stdout)).toEqual(["+PERSON"]);
    expect(await bo.edit("other.txt", "up", "BO")).toMatchObject({ refusal: undefined });
  });

  test("a kill leaves nothing changed, and nobody waiting", async () => {
    const { checkout, ada, bo, pull } = await held();
    process.kill(-pull.pid, "SIGKILL");
    await pull.exited;
    expect(await checkout.git("status", "--short")).toBe("");
    await replace(bo, "other.txt", "other", "BO\nother");
    expect(litterIn(checkout)).toEqual([]);
    await succeed(ada, "agents pull");
    expect(checkout.read("other.txt")).toBe("BO\nother\nup\n");
  });
});

describe("when its files are written and its ref has yet to move", () => {
  async function held() {
    const scene = await beforePull();
    addHook(
      scene.checkout,
      "reference-transaction",
      `if grep -q ' HEAD$' && [ ! -e .git/held ]; then ps -o pgid= $$ > .git/group; ${HOLD}; fi`,
    );
    const pull = start(scene.ada, "agents", "pull");
    await untilHeld(scene.checkout, pull);
    return { ...scene, pull };
  }

  test("no hook takes them for anyone's edit, and a kill of the command does not stop it", async () => {
    const { checkout, ada, bo, pull } = await held();
    expect((await bo.edit("list.txt", "BO", "BO\nMORE")).refusal).toEndWith("Try again in a moment.");
    const heard = [await bo.shell("sh -c ./no-such-script"), await bo.prompt()];
    process.kill(-pull.pid, "SIGKILL");
    checkout.write({ ".git/go": "" });
    while (checkout.has(".git/index.lock")) await Bun.sleep(10);
    expect(await checkout.git("status", "--short")).toBe(" M list.txt\n");

    heard.push(await bo.read(), await ada.read());
    expect(heard.map(({ context }) => context).join("")).not.toMatch(/lost|overwr|restore/);
    expect([await linesOf(ada), await linesOf(bo)]).toEqual([
      ["-two", "+ADA"],
      ["-six", "+BO"],
    ]);
    expect(litterIn(checkout)).toEqual([]);
  });

  test("a request to stop lets it finish", async () => {
    const { checkout, pull } = await held();
    pull.kill("SIGTERM");
    checkout.write({ ".git/go": "" });
    await pull.exited;
    expect(litterIn(checkout)).toEqual([]);
    expect(await checkout.git("status", "--short")).toBe(" M list.txt\n");
  });

  test("after a kill of every process a hook writes no file, and its advice puts them all back", async () => {
    const { checkout, ada, bo, pull } = await held();
    for (const group of [pull.pid, Number(checkout.read(".git/group"))]) process.kill(-group, "SIGKILL");
    await pull.exited;
    expect((await bo.edit("other.txt", "up", "BO")).refusal).toContain("Run `agents reconcile`");
    expect(checkout.read("other.txt")).toBe("up\n");

    await succeed(bo, "agents reconcile");
    expect(await checkout.git("status", "--short")).toBe(" M list.txt\n");
    expect(checkout.read("list.txt")).not.toContain("UP");
    expect(litterIn(checkout)).toEqual([]);
    await succeed(ada, "agents pull");
    expect(await linesOf(bo)).toEqual(["-six", "+BO"]);
  });
});

test("a pull that is killed once HEAD has moved still copies the notes", async () => {
  const { checkout, ada, bo, push } = await withUpstream(machine);
  await checkout.commitAll();
  await checkout.git("notes", "add", "-m", "Reviewed");
  await checkout.git("config", "notes.rewriteRef", "refs/notes/commits");
  await push({ "other.txt": "up\n" });
  addHook(checkout, "reference-transaction", `if grep -q ' HEAD$' && [ ! -e .git/held ]; then ${HOLD}; fi`);
  const pull = start(ada, "agents", "pull");
  await untilHeld(checkout, pull);
  process.kill(-pull.pid, "SIGKILL");
  checkout.write({ ".git/go": "" });
  while (litterIn(checkout).length > 0) await bo.prompt();
  expect([checkout.read("other.txt"), await checkout.git("notes", "show")]).toEqual(["up\n", "Reviewed\n"]);
});

test("a peer's edit between a commit's plan and its update keeps its author", async () => {
  const { checkout, ada, bo } = await twoSessions(machine);
  await replace(ada, "list.txt", "two", "ADA");
  addHook(checkout, "commit-msg", "touch .git/index.lock .git/held");
  const commit = start(ada, "agents", "commit", "-m", "Ada");
  await untilHeld(checkout, commit);
  await bo.read("list.txt");
  await replace(bo, "list.txt", "six", "BO");
  rmSync(checkout.at(".git/index.lock"));
  expect(await commit.exited).toBe(0);
  expect([await linesOf(ada), await linesOf(bo)]).toEqual([[], ["-six", "+BO"]]);
});

test("edits of one file go on through pulls, commits and discards of it, and each keeps its author", async () => {
  const part = (name) => `${name} begins\n${name} ends\n\n`;
  const files = { "shared.txt": ["ada", "bo", "cy", "up"].map(part).join("") };
  const { checkout, ada, bo, upstream, push } = await withUpstream(machine, { files });
  const [cy] = await checkout.sessions(1);
  const add = (session, name, line) => session.edit("shared.txt", `${name} ends`, `${line}\n${name} ends`);
  let isOver = false;
  const editors = Object.entries({ ada, bo }).map(async ([name, session]) => {
    const added: string[] = [];
    for (; !isOver; await Bun.sleep(50)) {
      const line = `${name} ${added.length}`;
      if (!(await add(session, name, line)).refusal) added.push(`+${line}`);
    }
    return added;
  });
  try {
    for (const command of ["commit -m Cy", "discard", "commit -m Cy"]) {
      await push({ "shared.txt": upstream.read("shared.txt").replace("up ends", `${command}\nup ends`) });
      await succeed(cy, "agents pull");
      while ((await add(cy, "cy", command)).refusal);
      await succeed(cy, `agents ${command}`);
    }
  } finally {
    isOver = true;
  }
  const added = await Promise.all(editors);
  expect([await linesOf(ada), await linesOf(bo)]).toEqual(added);
});

test("a hook that refuses the ref's move leaves everything as it was", async () => {
  const { checkout, ada } = await beforePull();
  addHook(checkout, "reference-transaction", "! grep -q refs/heads/main || { echo frozen >&2; exit 1; }");
  const before = await stateOf(checkout);
  expect(await ada.agents("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("frozen") });
  expect(await stateOf(checkout)).toEqual(before);
  expect(litterIn(checkout)).toEqual([]);
});

describe.skipIf(!strace)("under strace", () => {
  const traced = (injection: string) => [strace, "-o", "/dev/null", "-e", `inject=${injection}`, "agents"];

  test.each([
    ["in place", (path, text) => writeFileSync(path, text)],
    ["by a rename", (path, text) => Bun.spawnSync(["sh", "-c", 'printf %s "$1" > "$0~" && mv "$0~" "$0"', path, text])],
  ])("a save %s of the 30th file, a moment before a discard replaces it, stays in the file", async (_, save) => {
    const names = Array.from({ length: 30 }, (_, at) => `file-${at + 10}.txt`);
    const { checkout, ada } = await twoSessions(machine, {
      files: Object.fromEntries(names.map((name) => [name, LIST])),
    });
    await succeed(ada, `sed -i s/two/ADA/ ${names.join(" ")}`);
    const discard = start(ada, ...traced("renameat2:delay_enter=700ms:when=30"), "discard");
    while (checkout.read("file-38.txt") !== LIST && discard.exitCode === null) await Bun.sleep(5);
    await Bun.sleep(50);
    save(checkout.at("file-39.txt"), `${LIST.replace("two", "ADA")}PERSON\n`);

    expect(await discard.exited).toBe(0);
    expect(checkout.read("file-39.txt")).toBe(`${LIST}PERSON\n`);
    expect(await checkout.git("status", "--short")).toBe(" M file-39.txt\n");
  });

  test.each([
    ["pull", ["rename", "renameat2", "link"], "-two +ADA"],
    ["discard", ["rename", "renameat2"], ""],
  ])("a %s that is killed at any step is done or not done, and then works", async (command, syscalls, adasLines) => {
    const { checkout, ada, bo } = await beforePull();
    const [before, reset] = [await stateOf(checkout), saved(checkout)];
    await ada.agents(command);
    const [after, outcomes] = [await stateOf(checkout), new Set()];

    for (const syscall of syscalls) {
      for (let nth = 1; ; nth++) {
        reset();
        if ((await start(ada, ...traced(`${syscall}:signal=KILL:when=${nth}`), command).exited) === 0) break;
        const files = checkout.snapshot();
        const { context } = await bo.prompt();
        expect([context.match(/.*(lost|overwr|restore).*/), checkout.snapshot()]).toEqual([null, files]);
        await checkout.must(["agents", "status"]);
        const isDone = Bun.deepEquals(await stateOf(checkout), after);
        outcomes.add(isDone);
        if (!isDone) {
          expect(await stateOf(checkout)).toEqual(before);
          expect(await ada.agents(command)).toMatchObject({ code: 0 });
        }
        expect(await stateOf(checkout)).toEqual(after);
        expect([(await linesOf(ada)).join(" "), await linesOf(bo)]).toEqual([adasLines, ["-six", "+BO"]]);
        expect(litterIn(checkout)).toEqual([]);
      }
    }
    expect(outcomes).toContain(false);
  });
});

describe.skipIf(!canMount)("on a disk that is nearly full", () => {
  /** Runs the command on a small file system with so many free pages, and copies the checkout back as that left it. */
  async function withRoomFor(pages: number, session, command: string) {
    const { checkout } = session;
    const disk = machine.folder().path;
    const script = `
      mount -t tmpfs -o size=2m none "$DISK" && cp -a . "$DISK/checkout" && mount --bind "$DISK/checkout" "$PWD" || exit 99
      cat /dev/zero > "$DISK/filler" 2> /dev/null; truncate -s -${pages * 4}K "$DISK/filler"
      (cd "$PWD" && ${command}); status=$?
      umount "$PWD" && find . -mindepth 1 -delete && cp -a "$DISK/checkout/." . && exit $status`;
    return checkout.run([...UNSHARE, "sh", "-c", script], { env: { ...session.shellEnv, PATH, DISK: disk } });
  }

  test.each(["pull", "discard", "commit -m Ada"])("%s is done or not done, and then works", async (command) => {
    const { checkout, ada, bo } = await beforePull();
    const env = "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z GIT_COMMITTER_DATE=2026-01-01T00:00:00Z";
    const [before, reset] = [await stateOf(checkout), saved(checkout)];
    await succeed(ada, `${env} agents ${command}`);
    const after = await stateOf(checkout);

    let pages = 0;
    for (let isEasy = false; !isEasy; pages += command === "discard" ? 1 : 3) {
      reset();
      const { code, stderr } = await withRoomFor(pages, ada, `${env} agents ${command}`);
      isEasy = code === 0 && stderr === "";
      expect([code < 2, await stateOf(checkout)]).toEqual([true, code === 0 ? after : before]);
      expect(checkout.has(".git/index.lock")).toBe(false);
      if (code !== 0) await checkout.run(["sh", "-c", `${env} agents ${command}`], { env: ada.shellEnv });
      expect([await stateOf(checkout), await linesOf(bo)]).toEqual([after, ["-six", "+BO"]]);
      if (command !== "discard") continue;
      await ada.agents("restore", "--all");
      expect(await linesOf(ada)).toEqual(["-two", "+ADA"]);
    }
    expect(pages).toBeGreaterThan(2);
  });
});
