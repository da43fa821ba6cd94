import { afterAll, describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { draftFile, replaceFile } from "@abreast/events-v3";
import { readJsonc } from "../src/index.ts";

const root = fs.mkdtempSync(join(tmpdir(), "abreast-files-"));
afterAll(() => fs.rmSync(root, { recursive: true }));

function fileWith(content) {
  const path = join(fs.mkdtempSync(join(root, "case-")), "file");
  fs.writeFileSync(path, content);
  return path;
}

describe("replacing a file", () => {
  test.each([
    ["commit", "new"],
    ["abandon", "old"],
  ])("shows nothing until the end, and leaves no draft after %s", (ending, content) => {
    const path = fileWith("old");
    const draft = draftFile(path, "new");
    expect(fs.readFileSync(path, "utf8")).toBe("old");
    draft[ending]();
    expect([fs.readFileSync(path, "utf8"), fs.readdirSync(join(path, ".."))]).toEqual([content, ["file"]]);
  });

  test("of the state makes it and its folder the owner's alone", () => {
    replaceFile(join(root, "state/file"), "x");
    expect(["state", "state/file"].map((path) => fs.statSync(join(root, path)).mode & 0o777)).toEqual([0o700, 0o600]);
  });
});

describe("JSON that people edit", () => {
  test.each(['{"a":1}', '\uFEFF{\r\n  "a": 1, // why\r\n}\r\n'])("%j is read, and its text kept", (text) => {
    expect(readJsonc(fileWith(text))).toEqual({ text, value: { a: 1 } });
  });

  test.each([
    ['{\r\n"a": 1\r\n"b": 2}', { why: "bad_json", line: 3, cause: "comma expected" }],
    [Buffer.from("\uFEFF{}", "utf16le"), { why: "file_not_utf8" }],
  ])("%j is an error that names the cause", (content, problem) => {
    const error = expect.objectContaining({ problem: expect.objectContaining(problem) });
    expect(() => readJsonc(fileWith(content))).toThrow(error);
  });
});
