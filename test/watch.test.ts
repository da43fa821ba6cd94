import { expect, test } from "bun:test";
import { checkoutOn, type Session } from "./support/checkout.ts";
import { Machine } from "./support/machine.ts";
import { Running } from "./support/running.ts";

const machine = new Machine().withAgents();
const WIDE = { cols: 140, rows: 20 };
const RESTORED = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/** The last frame that was drawn, as plain lines. */
function screenOf({ output }: Running): string[] {
  const rows = output.slice(output.lastIndexOf("\x1b[1;1H")).split("\x1b[K");
  return rows.slice(1).map((row) => Bun.stripANSI(row).trimEnd());
}

/** Ada holds src/a.ts and is reading, and Bo has been refused that file. */
async function atOdds() {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = (await checkout.sessions(2)) as [Session, Session];
  await ada.agents("set-task", "Mend the parser");
  await ada.write("src/a.ts");
  await ada.request("Read", { file_path: checkout.at("README.md") });
  await bo.write("src/a.ts");
  return { checkout, ada, bo };
}

test("a call that was stopped once and then went ahead is shown as both, and in the file's log", async () => {
  const checkout = await checkoutOn(machine);
  const [ada, bo] = (await checkout.sessions(2)) as [Session, Session];
  await ada.write("src/a.ts", "total\n");
  const rename = "grep -rl total src | xargs sed -i s/total/sum/";
  await bo.shell(rename);
  await bo.shell(rename);
  await using watch = new Running(checkout, ["agents", "watch"], { terminal: WIDE });
  await watch.shows(`stopped once: write "src/a.ts", concerning ${ada.label}`);
  await watch.shows("went ahead:");
  expect(await checkout.must(["agents", "log", "--pending", "--file", "src/a.ts"])).toContain("went ahead:");
});

test("a terminal shows the sessions over recent refusals, the one that needs input first", async () => {
  const { checkout, ada, bo } = await atOdds();
  await using watch = new Running(checkout, ["agents", "watch"], { terminal: WIDE });
  await watch.shows(`refused: write "src/a.ts", concerning ${ada.label}`);
  expect(screenOf(watch)[3]).toMatch(
    /claude-code +working +1 file \+1 -\d +Mend the parser +Read \(\d+s\) +"src\/a.ts"/,
  );

  await bo.requestShell("npm install");
  await bo.send("PermissionRequest", { tool_name: "Bash", tool_input: { command: "npm install" } });
  await watch.shows("\x1b[1;33mneeds input");
  expect(screenOf(watch)[3]).toStartWith(bo.label);
});

test("it follows a resize, and NO_COLOR leaves only the moves of the cursor", async () => {
  const { checkout } = await atOdds();
  await using watch = new Running(checkout, ["agents", "watch"], { terminal: WIDE, env: { NO_COLOR: "1" } });
  await watch.shows("refused");
  watch.child.terminal?.resize(50, 12);
  await watch.until(() => screenOf(watch).length === 12 && screenOf(watch).every((line) => line.length <= 50));
  expect(screenOf(watch)).toContainEqual(expect.stringContaining('edits "src/a.ts"'));
  expect(watch.output).not.toContain("\x1b[0m");
});

test.each<[string, (watch: Running) => unknown, number]>([
  ["q", ({ child }) => child.terminal?.write("q"), 0],
  ["Ctrl-C", ({ child }) => child.terminal?.write("\x03"), 0],
  ["SIGTERM", ({ child }) => child.kill("SIGTERM"), 143],
])("%s restores the terminal", async (_, stop, code) => {
  await using watch = new Running(await checkoutOn(machine), ["agents", "watch"], { terminal: WIDE });
  await watch.shows("No sessions yet");
  stop(watch);
  expect(await watch.child.exited).toBe(code);
  await watch.until(() => watch.output.endsWith(RESTORED));
});

test("a failure is printed after the terminal is restored", async () => {
  const checkout = await checkoutOn(machine);
  await using watch = new Running(checkout, ["agents", "watch"], { terminal: WIDE });
  await watch.shows("No sessions yet");
  await checkout.must(["/bin/mv", `${checkout.state}/ready`, `${checkout.state}/moved`]);
  checkout.write({ ".git/abreast/ready": "no directory" });
  expect(await watch.child.exited).toBe(1);
  await watch.shows("ENOTDIR");
  expect(watch.output.split(RESTORED)).toEqual([expect.any(String), expect.stringContaining("ENOTDIR")]);
});

test("a pipe gets a plain line for each change: a wait, a message, a commit and an end", async () => {
  const { checkout, ada, bo } = await atOdds();
  await using watch = new Running(checkout, ["agents", "watch"]);
  await watch.shows(`"Mend the parser"  Read  edits "src/a.ts"\n`);
  {
    await using _wait = new Running(checkout, ["agents", "wait", "src/a.ts", "--session", bo.name]);
    await watch.shows(`${bo.label}  claude-code  waiting  waits for ${ada.label}: "src/a.ts"\n`);
  }
  await bo.agents("send", ada.name, "Soon?");
  await watch.shows(`${bo.label}  to ${ada.label}: "Soon?"\n`);
  await checkout.commitAll();
  await watch.shows(`${ada.label}  claude-code  working  "Mend the parser"  Read\n`);
  await bo.end();
  await watch.shows(`${bo.label}  ended\n`);

  expect(watch.output).not.toContain("\x1b");
  expect(watch.output.match(/refused:|Mend the parser/g)).toEqual(["refused:", "Mend the parser", "Mend the parser"]);
});

test("a pipe is told of an ended session's work, and of its loss", async () => {
  const checkout = await checkoutOn(machine);
  const [ada] = (await checkout.sessions(1)) as [Session];
  await ada.write("new.txt", "one\n");
  await ada.end();
  await using watch = new Running(checkout, ["agents", "watch"]);
  await watch.shows(`${ada.label} (ended)  1 file +1 -0  "new.txt"\n`);
  await checkout.must(["/bin/rm", "new.txt"]);
  await watch.shows(`Lost: "new.txt", work of ${ada.label}\n`);
});
