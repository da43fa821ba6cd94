import { expect, test } from "bun:test";
import { adapterFor, applyEdit } from "../src/index.ts";

const step = (from: string, to: string, everywhere = false) => ({ from, to, everywhere });

test.each<[string, string | undefined, ReturnType<typeof step>[], string | undefined]>([
  ["replaces what it quotes", "a\nb\n", [step("b", "é $& $1")], "a\né $& $1\n"],
  ["replaces in order", "a\n", [step("a", "b"), step("b", "c")], "c\n"],
  ["replaces everywhere when told to", "a a\n", [step("a", "b", true)], "b b\n"],
  ["fails on a quote that is there twice", "a a\n", [step("a", "b")], undefined],
  ["fails whole if one quote is not there", "a\n", [step("a", "b"), step("z", "y", true)], undefined],
  ["creates a file by quoting nothing", undefined, [step("", "a\n")], "a\n"],
  ["fails on quoting nothing of a file with text", "a\n", [step("", "b\n")], undefined],
  ["keeps CRLF and a byte order mark", "\ufeffa\r\nb\r\n", [step("a\nb", "a\nx\nb")], "\ufeffa\r\nx\r\nb\r\n"],
])("an edit %s", (_, before, replacements, after) => {
  expect(applyEdit({ replacements }, before === undefined ? undefined : Buffer.from(before))?.toString()).toBe(after);
});

test("an edit keeps bytes that are not UTF-8", () => {
  const after = applyEdit({ replacements: [step("a", "b")] }, Buffer.from([0xff, 0x61]));
  expect(after).toEqual(Buffer.from([0xff, 0x62]));
});

test("a write replaces the whole file", () => {
  expect(applyEdit({ content: "é\n" }, Buffer.from("a\n"))?.toString()).toBe("é\n");
});

test.each([
  ["an insertion", { cell_id: "c1", edit_mode: "insert" }, '{"cells":[{"id":"c1"}]}'],
  ["a cell that is not there", { cell_id: "c2" }, '{"cells":[{"id":"c1"}]}'],
  ["a file that is no notebook", { cell_id: "c1" }, "{"],
])("NotebookEdit is not foreseen for %s", (_, input, before) => {
  const tool_input = { notebook_path: "n.ipynb", new_source: "1", ...input };
  const payload = { hook_event_name: "PreToolUse", session_id: "s1", tool_name: "NotebookEdit", tool_input };
  const { edit } = adapterFor({}, "claude-code").read(payload, { env: {}, cwd: "/repo" }).bodies;
  expect(edit && applyEdit(edit, Buffer.from(before))).toBeUndefined();
});

test.each([
  ["keeps CRLF", "a\r\nb\r\n", "a\nx\nb\n", "a\r\nx\r\nb\r\n"],
  ["leaves the evening out of line ends for afterwards", "a\r\nb\n", "a\nx\nb\n", "a\r\nx\r\nb\n"],
  ["keeps LF", "a\n", "a\nx\n", "a\nx\n"],
])("Gemini's write_file %s", (_, before, content, after) => {
  expect(applyEdit({ content, keepsCrlf: true }, Buffer.from(before))?.toString()).toBe(after);
});

const PATCH = "*** Begin Patch\n*** Delete File: a.ts\n*** End Patch\n";

test.each([[PATCH], [{ patch: PATCH }], [JSON.stringify({ input: PATCH })]])(
  "Cursor's ApplyPatch is read from %j",
  (tool_input) => {
    const payload = { hook_event_name: "preToolUse", conversation_id: "s1", tool_name: "ApplyPatch", tool_input };
    const { signal, bodies } = adapterFor({}, "cursor").read(payload, { env: {}, cwd: "/repo" });
    expect([signal.call.action, bodies.patch]).toEqual(["edit", PATCH]);
  },
);
