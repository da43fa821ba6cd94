import { expect, test } from "bun:test";
import type { Session } from "./support/checkout.ts";
import { addHook, replace } from "./support/commits.ts";
import { buildOn, declined, linesOn, ok, resolve, statesIn, subjectsOn, withForge } from "./support/forge.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();

const PARTS = ["login", "search", "cart", "theme", "limits", "retry", "export", "footer"];
const FILES = {
  "app.txt": PARTS.map((part) => `[${part}]\n${part} = old\n\n`).join(""),
  "config.txt": "timeout = 1\n",
  "notes.txt": "notes\n",
  "test.sh": "! grep -rqE 'BROKEN|^<<<<<<<' --include='*.txt' .\n",
};

async function startTask(session: Session, task: string): Promise<void> {
  await session.stop();
  await session.prompt();
  await ok(session, "set-task", task);
}

test("a day of pull requests in one checkout", async () => {
  const { checkout, forge, sessions } = await withForge(machine, FILES, 4);
  const [ada, bo, cy, di] = sessions;
  await checkout.git("branch", "release");
  addHook(checkout, "pre-push", "sh test.sh");
  const submit = async (session: Session, branch: string, message: string, ...flags: string[]): Promise<string> =>
    (await ok(session, "commit", "--branch", branch, "-m", message, ...flags)) + (await ok(session, "push", branch));

  // Each agent opens a pull request, while a peer's unfinished file fails the tests in the shared tree.
  for (const [session, part] of [
    [ada, "login"],
    [bo, "search"],
    [cy, "cart"],
    [di, "theme"],
  ] as const) {
    await ok(session, "set-task", part);
    await replace(session, "app.txt", `${part} = old`, `${part} = new`);
  }
  await di.write("draft.txt", "BROKEN\n");
  expect(await submit(ada, "login", "Login")).toMatch(/base.*"main"/);
  await submit(bo, "search", "Search");
  await submit(cy, "cart", "Cart");
  await submit(di, "theme", "Theme", "--", "app.txt");
  await ok(di, "discard");
  expect(await statesIn(checkout)).toEqual({ login: "pushed", search: "pushed", cart: "pushed", theme: "pushed" });

  // Ada starts a second task, and answers the first one's review in the middle of it.
  await startTask(ada, "limits");
  await replace(ada, "app.txt", "limits = old", "limits = new");
  await startTask(ada, "review of login");
  await replace(ada, "app.txt", "login = new", "login = newer");
  expect(await declined(ada, "commit", "--branch", "login", "-m", "Review")).toMatch(
    /review of login.*limits.*--turns/s,
  );
  await submit(ada, "login", "Review", "--turns", "1");
  await submit(ada, "limits", "Limits");

  // Bo builds on Ada's lines.
  await startTask(bo, "two factors");
  await buildOn(ada, bo, "app.txt", "login = newer", "login = newer + code");
  expect(await submit(bo, "factors", "Factors")).toMatch(/stacked on "login".*base.*"login"/s);

  // A reviewer pushes a suggestion, and Cy goes on from it.
  await forge.commit("cart", "Suggestion", (clone) => clone.edit("app.txt", "cart = new", "cart = suggested"));
  await ok(cy, "pull");
  await replace(cy, "app.txt", "cart = suggested\n", "cart = suggested\ncart.tax = on\n");
  await submit(cy, "cart", "Tax");

  // Main moves, and conflicts with a branch, an uncommitted change and a local commit.
  await startTask(di, "retries");
  await replace(di, "app.txt", "retry = old", "retry = new");
  await startTask(cy, "timeout");
  await replace(cy, "config.txt", "timeout = 1", "timeout = 2");
  await ok(cy, "commit", "-m", "Timeout");
  await forge.commit("main", "Elsewhere", (clone) => {
    clone.edit("app.txt", "search = old", "search = theirs");
    clone.edit("app.txt", "retry = old", "retry = theirs");
    clone.edit("config.txt", "timeout = 1", "timeout = 9");
  });
  expect(await declined(ada, "pull")).toContain("--markers");
  await ok(ada, "pull", "--markers");
  const conflicted = Object.entries(await statesIn(checkout)).filter(([, state]) => state === "conflict");
  const [local = ""] = conflicted.map(([name]) => name).filter((name) => name !== "search");
  expect(conflicted).toHaveLength(2);
  expect((await bo.read()).context).toMatch(/markers.*app\.txt|app\.txt.*markers/s);
  await declined(di, "commit", "--branch", "retry", "-m", "Retry");
  await declined(bo, "branch", "rebase", "search");

  await replace(ada, "notes.txt", "notes\n", "notes\nlimits\n");
  await ok(ada, "run", "--", "sh", "test.sh");
  await submit(ada, "limits", "Notes");

  await resolve(bo, "app.txt", "search = both\n");
  await ok(bo, "branch", "rebase", "search");
  await ok(bo, "push", "search");
  await resolve(di, "app.txt", "retry = both\n");
  await submit(di, "retry", "Retry");
  await resolve(cy, "config.txt", "timeout = 10\n");
  await ok(cy, "branch", "rebase", local);
  await ok(cy, "push", local);

  // The bottom of the stack is squashed, and the top is rebased.
  await forge.merge("login", "squash");
  expect(await ok(bo, "pull")).toMatch(/"login" is finished/);
  await ok(bo, "branch", "rebase", "factors");
  expect(await ok(bo, "push", "factors")).toMatch(/base.*"main"/);

  // One branch is put away and comes back, and a colleague's is tried.
  const whole = checkout.read("app.txt");
  await ok(di, "branch", "unapply", "theme");
  await forge.commit("colleague", "Export", (clone) => clone.edit("app.txt", "export = old", "export = new"));
  await ok(ada, "branch", "apply", "colleague");
  expect(checkout.read("app.txt")).toBe(whole.replace("theme = new", "theme = old").replace("rt = old", "rt = new"));
  await ok(ada, "branch", "unapply", "colleague");
  await ok(di, "branch", "apply", "theme");
  expect(checkout.read("app.txt")).toBe(whole);

  // Next morning a new session answers a review.
  for (const session of sessions) await session.end();
  await checkout.git("reflog", "expire", "--expire=now", "--all");
  const [eve] = (await checkout.sessions(1)) as [Session];
  await forge.commit("theme", "Reviewer", (clone) => clone.write({ "theme.txt": "dark\n" }));
  await ok(eve, "pull");
  await replace(eve, "app.txt", "theme = new", "theme = final");
  await submit(eve, "theme", "Answer");

  // The person makes a fix on the release branch.
  const [before, states] = [checkout.snapshot(), await statesIn(checkout)];
  await ok(checkout, "switch", "release");
  expect(checkout.read("app.txt")).toBe(FILES["app.txt"]);
  checkout.edit("app.txt", "footer = old", "footer = fixed");
  await checkout.git("commit", "-qam", "Fix");
  await ok(checkout, "switch", "main");
  expect([checkout.snapshot(), await statesIn(checkout)]).toEqual([before, states]);

  const tasks = {
    search: ["-search = theirs", "+search = both"],
    cart: ["-cart = old", "+cart = suggested", "+cart.tax = on"],
    theme: ["-theme = old", "+theme = final", "+dark"],
    limits: ["-limits = old", "+limits = new", "+limits"],
    factors: ["-login = newer", "+login = newer + code"],
    retry: ["-retry = theirs", "+retry = both"],
    [local]: ["-timeout = 9", "+timeout = 10"],
  };
  for (const [branch, lines] of Object.entries(tasks)) expect(await linesOn(forge.bare, branch)).toEqual(lines);
  expect(await subjectsOn(forge.bare, "cart")).toEqual(["Cart", "Suggestion", "Tax"]);
  expect(await subjectsOn(forge.bare, "theme")).toEqual(["Theme", "Reviewer", "Answer"]);
  expect(await subjectsOn(forge.bare, "factors")).toEqual(["Factors"]);

  const ways = ["merge", "squash", "rebase"] as const;
  for (const [at, branch] of Object.keys(tasks).entries())
    await forge.merge(branch, ways[at % 3] ?? "merge", { deletes: at % 2 === 0 });
  await ok(eve, "pull");
  expect(await statesIn(checkout)).toEqual({});
  expect(await checkout.git("status", "--porcelain")).toBe("");
  expect(await checkout.git("rev-parse", "HEAD")).toBe(await forge.bare.git("rev-parse", "main"));
}, 180_000);
