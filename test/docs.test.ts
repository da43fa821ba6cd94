// Holds the manual to the product, as far as a program can: its links, and its lists of commands, flags and events.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Machine, PACKAGE_ROOT } from "./support/machine.ts";

const machine = new Machine().withAgents();
const PAGES = [
  ...["README.md", "CHANGELOG.md", "CONTRIBUTING.md"],
  ...readdirSync(join(PACKAGE_ROOT, "docs")).map((name) => `docs/${name}`),
];

function read(path: string): string {
  return readFileSync(join(PACKAGE_ROOT, path), "utf8");
}

function captures(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), ([, captured = ""]) => captured);
}

/** As GitHub makes them from the headings. */
function anchorsOf(page: string): string[] {
  return captures(read(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

/** The flags of a command and of all the commands below it, by the words that run each. */
async function flagsOf(words: string[]): Promise<[string, string[]][]> {
  const help = await machine.folder().must(["agents", ...words, "--help"]);
  const listed = words.length === 0 ? help : (help.split(/^COMMANDS/m)[1] ?? "");
  const below = await Promise.all(captures(listed, /^ +([a-z][a-z-]*) {2}/gm).map((name) => flagsOf([...words, name])));
  return [[words.join(" "), captures(help, /^ +(?:-\w, )?(--[a-z-]+)/gm)], ...below.flat()];
}

test("every link leads to a file, and to a heading that it has", () => {
  const broken = PAGES.flatMap((page) =>
    captures(read(page), /\]\((?!https:)([^)]+)\)/g).flatMap((link) => {
      const [path = "", anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      const isThere = existsSync(join(PACKAGE_ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return isThere ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("the reference has every command and flag, and no flag that is gone", async () => {
  const reference = read("docs/commands.md");
  const commands = (await flagsOf([])).slice(1);
  expect(commands.map(([name]) => name)).toContain("branch apply");
  expect(commands.filter(([name]) => !reference.includes(`| \`${name}`))).toEqual([]);

  const flags = new Set([...commands.flatMap(([, flags]) => flags), "--help", "--version"]);
  expect(new Set(captures(reference, /[ `[](--[a-z][a-z-]*)/g))).toEqual(flags);
});

test("the ledger's format lists every type of event", () => {
  const types = captures(read("packages/events-v3/src/event.ts"), /body\("([a-z._]+)"/g);
  // A row such as `turn.started`, `.completed` leaves out the prefix that its types share.
  const listed = captures(read("docs/ledger-format.md"), /^\| (`[a-z]+\.[^|]*)/gm).flatMap((cell) => {
    const [prefix] = captures(cell, /^`([a-z]+)/g);
    return captures(cell, /`([^`]+)`/g).map((type) => (type.startsWith(".") ? prefix + type : type));
  });
  expect(types).not.toBeEmpty();
  expect(types.filter((type) => !listed.includes(type))).toEqual([]);
});
