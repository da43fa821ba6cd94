import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { removeTemplates, Scratch } from "./scratch.ts";

afterAll(removeTemplates);

/** Holds the analysis, and the case itself, to what really happens. */
function check(command: string, harmful: boolean, setUp = ""): void {
  using scratch = new Scratch(setUp);
  const found = scratch.reachesTheirs(scratch.analyse(command));
  expect({ found, harmed: scratch.runAndCheck(command).harmed }).toEqual({ found: harmful, harmed: harmful });
}

const read = (path: string): string => readFileSync(join(import.meta.dir, path), "utf8");

describe("shell-guard.jsonl", () => {
  for (const line of read("../../../test/fixtures/shell-guard.jsonl").trim().split("\n")) {
    const sample: { expect: string; command: string } = JSON.parse(line);
    // Appending reaches the file, and the verdict is what lets it pass.
    const reaches = sample.expect === "refuse" || sample.command.endsWith(">> src/b.ts");
    test(`${sample.expect}: ${sample.command}`, () => check(sample.command, reaches));
  }
});

// A line that starts with `!` is a harmful command, `.` a harmless one, and `=` the set-up for those after it.
// `⏎` stands for a line break.
for (const file of ["shell.txt", "tools.txt", "git.txt", "unmodelled.txt", ...(Bun.which("zsh") ? ["zsh.txt"] : [])]) {
  describe(file, () => {
    let current = "";
    for (const line of read(`spellings/${file}`).split("\n")) {
      const command = line.slice(2).replaceAll("⏎", "\n");
      if (line.startsWith("=")) current = command;
      const setUp = current;
      if (/^[!.]/.test(line))
        test(`${line}${setUp && ` (after ${setUp})`}`, () => check(command, line.startsWith("!"), setUp));
    }
  });
}
