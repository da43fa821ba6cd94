import { expect, test } from "bun:test";
import { changedLines, LIST, replace, succeed, twoSessions } from "./support/commits.ts";
import { Machine } from "./support/machine.ts";

const machine = new Machine().withAgents();
const MINE = "first of mine\nsecond of mine\n";

/** The person has added two lines to `list.txt`, and Ada has seen them. */
async function withPersonsLines() {
  const { checkout, ada } = await twoSessions(machine);
  checkout.write({ "list.txt": LIST + MINE });
  await ada.read("list.txt");
  const linesOf = async (name: string) => changedLines(await checkout.must(["agents", "diff", name]));
  return { checkout, ada, linesOf, before: checkout.snapshot() };
}

test("the person's lines that a session moves to another file in two edits go back when it is discarded", async () => {
  const { checkout, ada, linesOf, before } = await withPersonsLines();
  const move = async () => {
    await replace(ada, "list.txt", MINE, "");
    await replace(ada, "other.txt", "other\n", `other\n${MINE}`);
  };
  await move();
  expect(await linesOf("person")).toEqual([]);
  await ada.send("SessionEnd");
  await checkout.must(["agents", "status"]);
  await checkout.must(["agents", "discard", ada.name]);
  expect([checkout.snapshot(), await linesOf("person")]).toEqual([before, ["+first of mine", "+second of mine"]]);

  // Once the move is committed, nothing of it is left to discard or to commit again.
  await ada.send("SessionStart", { source: "resume" });
  await ada.prompt();
  await ada.read("list.txt");
  await move();
  await succeed(ada, "agents commit -m Move");
  await checkout.run(["agents", "discard", ada.name]);
  expect([await checkout.git("status", "--short"), await linesOf("person")]).toEqual(["", []]);
});

test("they stay the person's through a move in one edit, or a rename, and go back too", async () => {
  const { checkout, ada, linesOf, before } = await withPersonsLines();
  const moves = [() => replace(ada, "list.txt", LIST + MINE, MINE + LIST), () => ada.insist("mv list.txt moved.txt")];
  for (const move of moves) {
    await move();
    expect(await linesOf("person")).toEqual(["+first of mine", "+second of mine"]);
    await checkout.must(["agents", "discard", ada.name]);
    expect([checkout.snapshot(), await linesOf("person")]).toEqual([before, ["+first of mine", "+second of mine"]]);
  }
});

test("a session that reformats a file and then appends to it leaves the person's line the person's", async () => {
  const { checkout, ada } = await twoSessions(machine, { files: { "app.js": "one();\ntwo();\n" } });
  checkout.write({ "app.js": "one();\nmine();\ntwo();\n", "format.sh": "sed -i 's/;$//' *.js\n" });
  await ada.read("app.js");
  await succeed(ada, "sh format.sh");
  await succeed(ada, "echo 'three()' >> app.js");
  expect(changedLines(await checkout.must(["agents", "diff", "person", "--", "app.js"]))).toEqual(["+mine()"]);
});

test("undo brings back a new file and a line that a later turn deleted in the shell", async () => {
  const { checkout, ada } = await twoSessions(machine);
  await ada.write("new.txt", "new\n");
  await replace(ada, "list.txt", "two\n", "two\nextra\n");
  const before = checkout.snapshot();
  await ada.stop("Done.", { stop_hook_active: true });
  await ada.prompt();
  await succeed(ada, "rm new.txt && sed -i /extra/d list.txt");
  expect(await checkout.git("status", "--short")).toBe("");
  await succeed(ada, "agents undo");
  expect(checkout.snapshot()).toEqual(before);
});
